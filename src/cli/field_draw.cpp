// A Julia set makes a fair test picture: it has smooth gradients, and detail at every scale.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <complex>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/output.h"
#include "warpfuse/io/image.h"

namespace warpfuse::cli {
namespace {

constexpr int kWidth = 1024;
constexpr int kHeight = 640;
constexpr int kSubsamples = 3;  // along each side of a pixel

using Colour = std::array<double, 3>;

/// How long the orbit of `z` takes to escape, smoothed, on a scale from 0 to 1.
double escape_time(std::complex<double> z) {
  constexpr std::complex<double> kConstant(-0.79, 0.15);
  constexpr int kMaxIterations = 300;
  for (int i = 0; i < kMaxIterations; ++i, z = z * z + kConstant) {
    if (std::norm(z) > 1e4)
      return std::sqrt(std::max(0.0, i + 1 - std::log2(std::log(std::norm(z)))) / kMaxIterations);
  }
  return 1;
}

Colour palette(double position) {
  constexpr std::array<Colour, 7> kStops = {{{6, 8, 32},
                                             {18, 44, 104},
                                             {24, 150, 176},
                                             {250, 240, 205},
                                             {246, 150, 50},
                                             {176, 36, 82},
                                             {40, 8, 56}}};
  const double scaled = position * (kStops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(scaled), kStops.size() - 2);
  Colour colour{};
  for (int c = 0; c < 3; ++c)
    colour[c] = std::lerp(kStops[stop][c], kStops[stop + 1][c], scaled - static_cast<double>(stop));
  return colour;
}

Colour pixel_colour(int x, int y) {
  constexpr double kPixelSize = 2.2 / kWidth;
  const auto offset = [](int index, int subsample, int size) {
    return (index + (subsample + 0.5) / kSubsamples - size / 2.0) * kPixelSize;
  };
  Colour mean{};
  for (int i = 0; i < kSubsamples * kSubsamples; ++i) {
    const Colour colour =
        palette(escape_time({offset(x, i % kSubsamples, kWidth), offset(y, i / kSubsamples, kHeight)}));
    for (int c = 0; c < 3; ++c) mean[c] += colour[c] / (kSubsamples * kSubsamples);
  }
  return mean;
}

Results draw_picture(const std::filesystem::path& path) {
  extension_among(path, {".png"});
  const io::OutputFile output = prepare_output(path);
  std::vector<uint8_t> samples;
  for (int pixel = 0; pixel < kWidth * kHeight; ++pixel) {
    for (const double value : pixel_colour(pixel % kWidth, pixel / kWidth))
      samples.push_back(std::lround(value));
  }
  publish(output, io::encode_png({kWidth, kHeight, 3, std::move(samples)}));
  fmt::print("Drew     {} ({}x{})\n", path.string(), kWidth, kHeight);
  return {{"width", kWidth}, {"height", kHeight}, {"output", path.string()}};
}

}  // namespace

Command field_draw_command() {
  const auto output = std::make_shared<std::filesystem::path>();
  return {.group = "field",
          .name = "draw",
          .summary = "Draw a test picture to fit",
          .example = "warpfuse field draw --output julia.png",
          .options = {{"-o,--output", output.get(), "A .png file", kRequired}},
          .run = [output](const CommonOptions&) { return draw_picture(*output); }};
}

}  // namespace warpfuse::cli
