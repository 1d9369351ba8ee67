// A Julia set makes a fair test picture: it has smooth gradients, and detail at every scale.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <complex>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "runtime/cpu.h"
#include "warpfuse/io/image.h"

namespace warpfuse::cli {
namespace {

constexpr int kSubsamples = 3;  // along each side of a pixel

struct DrawFlags {
  std::filesystem::path output;
  int width = 1024;
};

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

Colour pixel_colour(int x, int y, int width, int height) {
  const double pixel_size = 2.2 / width;
  const auto offset = [=](int index, int subsample, int size) {
    return (index + (subsample + 0.5) / kSubsamples - size / 2.0) * pixel_size;
  };
  Colour mean{};
  for (int i = 0; i < kSubsamples * kSubsamples; ++i) {
    const Colour colour =
        palette(escape_time({offset(x, i % kSubsamples, width), offset(y, i / kSubsamples, height)}));
    for (int c = 0; c < 3; ++c) mean[c] += colour[c] / (kSubsamples * kSubsamples);
  }
  return mean;
}

Results draw_picture(const DrawFlags& flags, const CommonOptions& common) {
  extension_among(flags.output, {".png"});
  check_outputs({flags.output});
  const int width = flags.width;
  const int height = std::max(1, width * 5 / 8);
  std::vector<uint8_t> samples(int64_t{3} * width * height);
  cpu::parallel_for(common.threads(), height, [&](int64_t y, int /*worker*/) {
    auto sample = samples.begin() + 3 * y * width;
    for (int x = 0; x < width; ++x) {
      for (const double value : pixel_colour(x, static_cast<int>(y), width, height))
        *sample++ = std::lround(value);
    }
  });
  publish(flags.output, io::encode_png({width, height, 3, std::move(samples)}));
  print_saved(flags.output, fmt::format("{}x{}", width, height));
  return {{"width", width}, {"height", height}, {"output", flags.output.string()}};
}

}  // namespace

Command field_draw_command() {
  const auto flags = std::make_shared<DrawFlags>();
  return {.name = "draw",
          .summary = "Draw a test picture to fit",
          .example = "warpfuse field draw --output julia.png",
          .options = {{"-o,--output", &flags->output, "A .png file", kRequired},
                      {.names = "--width",
                       .target = &flags->width,
                       .help = "In pixels (default: 1024)",
                       .at_most = 16384}},
          .run = [flags](const CommonOptions& common) { return draw_picture(*flags, common); }};
}

}  // namespace warpfuse::cli
