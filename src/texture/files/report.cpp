#include "warpfuse/texture/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "measure/report/markup.h"
#include "runtime/cpu.h"
#include "texture/files/pixels.h"
#include "texture/samples.h"

namespace warpfuse::texture {
namespace {

using measure::escaped;

constexpr int64_t kWholeSide = 320;
constexpr int64_t kCloseSide = 96;
constexpr int kErrorGain = 8;

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) bits = bits << 8 | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

/// Taken before any shrinking, which would average errors away.
io::Image error_of(const io::Image& source, const io::Image& result, std::span<const int> channels) {
  std::vector<uint8_t> error(source.width * source.height);
  const auto subtract = [&](const auto& these, const auto& those) {
    for (size_t pixel = 0; pixel < error.size(); ++pixel) {
      float largest = 0;
      for (const int channel : channels) {
        const size_t i = pixel * source.channels + std::max(channel, 0);
        largest = std::max(largest, std::fabs(level_of(these[i]) - level_of(those[i])));
      }
      error[pixel] = std::lrint(255 * std::min(kErrorGain * largest, 1.0F));
    }
  };
  std::visit(subtract, source.samples, result.samples);
  return {source.width, source.height, 1, std::move(error)};
}

/// The top left corner of the close-up with the most error.
std::pair<int64_t, int64_t> worst_corner(const io::Image& error, int64_t width, int64_t height) {
  const int64_t columns = error.width / width;
  const io::Image means = resampled(error, columns, error.height / height, false);
  const auto& values = std::get<std::vector<uint8_t>>(means.samples);
  const int64_t worst = std::ranges::max_element(values) - values.begin();
  return {worst % columns * error.width / columns, worst / columns * error.height / means.height};
}

std::string figure(const io::Image& image, std::string_view caption) {
  return fmt::format(
      R"(<figure><img alt="{0}" src="data:image/png;base64,{1}"><figcaption>{0}</figcaption></figure>)",
      caption, base64(io::encode_png(with_depth(image, 8))));
}

/// A row of whole images and, unless those show every texel well, a row of close-ups.
std::string rows(const Texture& source, const Texture& result, const std::vector<int>& channels,
                 std::string_view prefix) {
  const io::Image error = error_of(source.mips.front(), result.mips.front(), channels);
  const int64_t longest = std::max(error.width, error.height);
  const auto shrunk = [&](int64_t side) { return std::clamp<int64_t>(side * kWholeSide / longest, 1, side); };
  const int64_t width = std::min(error.width, kCloseSide);
  const int64_t height = std::min(error.height, kCloseSide);
  const auto [x, y] = worst_corner(error, width, height);

  std::string whole;
  std::string close;
  for (const auto& [image, noun] : {std::pair(&source.mips.front(), "source"),
                                    std::pair(&result.mips.front(), "result"), std::pair(&error, "error")}) {
    const std::vector<int> shown = image == &error ? std::vector{0} : channels;
    const io::Image small =
        resampled(*image, shrunk(error.width), shrunk(error.height), image != &error && source.label.is_srgb);
    whole += figure(with_channels(small, shown), fmt::format("{}{}", prefix, noun));
    close += figure(with_channels(cropped(*image, x, y, width, height), shown),
                    fmt::format("{}{}, {}x{} from ({}, {})", prefix, noun, width, height, x, y));
  }
  return fmt::format("<div class=\"figures\">{}</div>\n", whole) +
         (longest > kCloseSide ? fmt::format("<div class=\"figures\">{}</div>\n", close) : "");
}

std::string section(const Texture& source, const Texture& result, double psnr) {
  const std::vector<int> colours[] = {{0}, {0, 1, -1}, {0, 1, 2}, {0, 1, 2}};
  return fmt::format("<h2>{}: {:.2f} dB</h2>\n{}{}", escaped(source.label.name), psnr,
                     rows(source, result, colours[source.channels() - 1], ""),
                     source.channels() == 4 ? rows(source, result, {3}, "alpha: ") : "");
}

}  // namespace

std::string report_page(const Material& source, const Material& result, std::string_view title,
                        std::string_view summary, int threads) {
  const Quality quality = compare(source, result, threads);
  std::vector<std::string> sections(source.textures.size());
  cpu::parallel_for(threads, std::ssize(sections), [&](int64_t i, int /*worker*/) {
    sections[i] = section(source.textures[i], result.textures[i], quality.texture_psnr[i]);
  });
  std::string body = fmt::format(
      "<p>{}</p>\n<p>{}x{}, overall PSNR <b>{:.2f} dB</b>. The error is a texel's largest among the "
      "channels, and white from 1/{} of the range.</p>\n",
      escaped(summary), source.width(), source.height(), quality.psnr, kErrorGain);
  for (const std::string& text : sections) body += text;
  return measure::html_page(title, body);
}

}  // namespace warpfuse::texture
