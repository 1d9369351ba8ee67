#include "texture/files/pixels.h"

#include <stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>

namespace warpfuse::texture {
namespace {

template <class Sample>
constexpr Sample kOne = std::is_integral_v<Sample> ? std::numeric_limits<Sample>::max() : 1;

/// An image of `source`'s sample type, which `fill(from, to)` writes.
template <class Fill>
io::Image derived(const io::Image& source, int64_t width, int64_t height, int channels, Fill fill) {
  const auto derive = [&]<class Sample>(const std::vector<Sample>& from) {
    std::vector<Sample> to(width * height * channels);
    fill(from, to);
    return io::Image{width, height, channels, std::move(to)};
  };
  return std::visit(derive, source.samples);
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& from) {
  std::vector<To> to(from.size());
  std::ranges::transform(from, to.begin(), [](From sample) {
    const float level = static_cast<float>(sample) / kOne<From>;
    if constexpr (std::is_integral_v<To>) {
      return static_cast<To>(std::lrint(level > 0 ? std::min(level, 1.0F) * kOne<To> : 0));
    } else {
      return level;
    }
  });
  return to;
}

/// A filter's weights add up to 1 only nearly. Rounding to 8 bits hides that, but finer samples need their
/// constants and their ones put back.
template <class Sample>
void restore_plateaus(const std::vector<Sample>& from, std::vector<Sample>& to, int channels) {
  constexpr float kDrift = 1e-5F;
  for (int channel = 0; channel < channels; ++channel) {
    Sample low = from[channel];
    Sample high = low;
    for (size_t i = channel; i < from.size(); i += channels) {
      low = std::min(low, from[i]);
      high = std::max(high, from[i]);
    }
    for (size_t i = channel; i < to.size(); i += channels)
      to[i] = std::clamp(std::fabs(to[i] - kOne<Sample>) < kDrift ? kOne<Sample> : to[i], low, high);
  }
}

}  // namespace

io::Image with_channels(const io::Image& image, std::span<const int> channels) {
  const auto count = static_cast<int>(channels.size());
  return derived(image, image.width, image.height, count, [&](const auto& from, auto& to) {
    for (int64_t pixel = 0; pixel < image.width * image.height; ++pixel) {
      for (int i = 0; i < count; ++i)
        if (channels[i] >= 0) to[pixel * count + i] = from[pixel * image.channels + channels[i]];
    }
  });
}

io::Image with_depth(io::Image image, int bit_depth) {
  const auto convert = [&](const auto& from) -> decltype(io::Image::samples) {
    if (bit_depth == 8) return converted<uint8_t>(from);
    if (bit_depth == 16) return converted<uint16_t>(from);
    return converted<float>(from);
  };
  if (bit_depth != image.bit_depth()) image.samples = std::visit(convert, image.samples);
  return image;
}

io::Image resampled(const io::Image& image, int width, int height, bool is_srgb) {
  constexpr stbir_datatype kTypes[] = {STBIR_TYPE_UINT8, STBIR_TYPE_UINT16, STBIR_TYPE_FLOAT};
  const auto filter = [](int64_t from, int to) {
    return to > from ? STBIR_FILTER_TRIANGLE : STBIR_FILTER_BOX;
  };
  const int alpha = image.channels % 2 == 0 ? image.channels - 1 : STBIR_ALPHA_CHANNEL_NONE;
  const auto resample = [&]<class Sample>(const std::vector<Sample>& from, std::vector<Sample>& to) {
    if (stbir_resize(from.data(), image.width, image.height, 0, to.data(), width, height, 0,
                     kTypes[image.samples.index()], image.channels, alpha, STBIR_FLAG_ALPHA_PREMULTIPLIED,
                     STBIR_EDGE_WRAP, STBIR_EDGE_WRAP, filter(image.width, width),
                     filter(image.height, height), is_srgb ? STBIR_COLORSPACE_SRGB : STBIR_COLORSPACE_LINEAR,
                     nullptr) == 0) {
      throw std::bad_alloc();
    }
    if constexpr (sizeof(Sample) > 1) restore_plateaus(from, to, image.channels);
  };
  return derived(image, width, height, image.channels, resample);
}

io::Image cropped(const io::Image& image, int64_t x, int64_t y, int64_t width, int64_t height) {
  return derived(image, width, height, image.channels, [&](const auto& from, auto& to) {
    for (int64_t row = 0; row < height; ++row) {
      std::copy_n(&from[((y + row) * image.width + x) * image.channels], width * image.channels,
                  &to[row * width * image.channels]);
    }
  });
}

void flip_vertically(io::Image& image) {
  const auto flip = [&](auto& samples) {
    const auto row = [&](int64_t y) { return samples.begin() + y * image.width * image.channels; };
    for (int64_t y = 0; y < image.height / 2; ++y)
      std::swap_ranges(row(y), row(y + 1), row(image.height - 1 - y));
  };
  std::visit(flip, image.samples);
}

bool is_grey_as_colour(const io::Image& image) {
  const auto is_grey = [&]<class Sample>(const std::vector<Sample>& samples) {
    for (size_t i = 0; i < samples.size(); i += image.channels) {
      if (samples[i] != samples[i + 1] || samples[i] != samples[i + 2]) return false;
      if (image.channels == 4 && samples[i + 3] != kOne<Sample>) return false;
    }
    return true;
  };
  return image.channels >= 3 && std::visit(is_grey, image.samples);
}

}  // namespace warpfuse::texture
