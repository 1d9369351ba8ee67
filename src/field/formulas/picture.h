// Where a picture is sampled, and its linear colour there.
#pragma once

#include "base/random_bits.h"

namespace warpfuse::field {

struct Point {
  float x;
  float y;
};

/// Uniform in [0, 1) x [0, 1), with the 24 bits that a float holds exactly.
WARPFUSE_INLINE Point random_point(uint64_t seed, uint64_t index) {
  const uint64_t bits = random_bits(seed, index);
  const auto unit = [](uint64_t half) {
    return static_cast<float>(static_cast<uint32_t>(half) >> 8) / (1 << 24);
  };
  return {unit(bits >> 32), unit(bits)};
}

WARPFUSE_INLINE Point pixel_centre(int pixel, int width, int height) {
  const auto centre = [](int index, int size) {
    return (static_cast<float>(index) + 0.5F) / static_cast<float>(size);
  };
  return {centre(pixel % width, width), centre(pixel / width, height)};
}

WARPFUSE_INLINE bool is_alpha(int channel, int channels) {
  return channels % 2 == 0 && channel == channels - 1;
}

/// The two pixels that a coordinate lies between. Outside the outermost centres the edge pixel goes on.
struct Neighbours {
  WARPFUSE_INLINE Neighbours(float coordinate, int size) {
    const float position = coordinate * static_cast<float>(size) - 0.5F;
    low = static_cast<int>(position);
    high = position > 0 && low + 1 < size ? low + 1 : low;
    high_weight = position - static_cast<float>(low);
  }

  WARPFUSE_INLINE float blend(float at_low, float at_high) const {
    return at_low + high_weight * (at_high - at_low);
  }

  int low;
  int high;
  float high_weight;
};

/// Samples stay as the file had them. At 8 bits that is a quarter of the memory, so more random reads hit a
/// cache.
struct PictureView {
  const void* samples;
  /// The linear colour of each code; unused for floats.
  const float* colour_of_code;
  int width;
  int height;
  int channels;
  int bit_depth;

  WARPFUSE_INLINE float at(int64_t pixel, int channel) const {
    const int64_t index = pixel * channels + channel;
    if (bit_depth == 32) return static_cast<const float*>(samples)[index];
    const int code = bit_depth == 8 ? static_cast<const unsigned char*>(samples)[index]
                                    : static_cast<const uint16_t*>(samples)[index];
    if (!is_alpha(channel, channels)) return colour_of_code[code];
    return static_cast<float>(code) / static_cast<float>((1 << bit_depth) - 1);
  }

  /// `point` lies in the unit square.
  WARPFUSE_INLINE void look_up(Point point, float* colour) const {
    const Neighbours x(point.x, width);
    const Neighbours y(point.y, height);
    const int64_t upper = int64_t{y.low} * width;
    const int64_t lower = int64_t{y.high} * width;
    for (int c = 0; c < channels; ++c) {
      colour[c] = y.blend(x.blend(at(upper + x.low, c), at(upper + x.high, c)),
                          x.blend(at(lower + x.low, c), at(lower + x.high, c)));
    }
  }
};

// Jobs fill `count` rows of dense arrays, one row a call, on any device.

struct TrainingBatch {
  static constexpr const char* kName = "TrainingBatch";

  PictureView picture;
  uint64_t seed;
  uint64_t first_draw;
  int64_t count;
  Point* points;
  float* colours;

  WARPFUSE_INLINE void operator()(int64_t row) const {
    const Point point = random_point(seed, first_draw + row);
    points[row] = point;
    picture.look_up(point, colours + row * picture.channels);
  }
};

struct PixelCentres {
  static constexpr const char* kName = "PixelCentres";

  int width;
  int height;
  int64_t first_pixel;
  int64_t count;
  Point* points;

  WARPFUSE_INLINE void operator()(int64_t row) const {
    points[row] = pixel_centre(static_cast<int>(first_pixel + row), width, height);
  }
};

}  // namespace warpfuse::field
