#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "warpfuse/texture/blocks.h"

namespace warpfuse::texture {

using Bytes = std::vector<uint8_t>;

inline constexpr BlockFormat kFormats[] = {BlockFormat::kBc1, BlockFormat::kBc3, BlockFormat::kBc4,
                                           BlockFormat::kBc5, BlockFormat::kBc7};

/// Matches a call that throws `Thrown` with `words` in its message.
template <class Thrown>
auto refused(const std::string& words) {
  return ::testing::ThrowsMessage<Thrown>(::testing::HasSubstr(words));
}

inline const Bytes& samples_of(const io::Image& image) { return std::get<Bytes>(image.samples); }

/// Its samples are `sample(x, y, channel)`, clamped.
template <class Sample>
io::Image image_of(int64_t width, int64_t height, int channels, Sample sample) {
  Bytes samples;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < channels; ++c)
        samples.push_back(std::clamp(static_cast<int>(sample(x, y, c)), 0, 255));
    }
  }
  return {width, height, channels, samples};
}

/// Slow waves, another in each channel, plus noise of up to `noise` levels either way.
inline io::Image waves(int64_t width, int64_t height, int channels, int noise = 0, uint32_t seed = 1) {
  std::mt19937 random(seed);
  return image_of(width, height, channels, [&](int x, int y, int c) {
    return 128 + 100 * std::sin(0.03 * x + 0.02 * c * y + c + seed % 7) + random() % (2 * noise + 1) - noise;
  });
}

inline io::Image round_trip(const io::Image& image, BlockFormat format, int channels) {
  return decode_blocks(encode_blocks(image, format, 2), format, image.width, image.height, channels);
}

inline io::Image round_trip(const io::Image& image, BlockFormat format) {
  return round_trip(image, format, image.channels);
}

inline double psnr(const io::Image& source, const io::Image& result) {
  const Bytes& a = samples_of(source);
  const Bytes& b = samples_of(result);
  int64_t error = 0;
  for (size_t i = 0; i < a.size(); ++i) error += (a[i] - b.at(i)) * (a[i] - b.at(i));
  return 10 * std::log10(255.0 * 255 * a.size() / error);
}

}  // namespace warpfuse::texture
