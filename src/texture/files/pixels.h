// Images made from other images.
#pragma once

#include <span>

#include "warpfuse/io/image.h"

namespace warpfuse::texture {

/// The image of these channels, in this order. A negative number gives a channel of zeros.
io::Image with_channels(const io::Image& image, std::span<const int> channels);

/// `bit_depth` is 8, 16 or 32. Floats that become integers are clamped to 0..1.
io::Image with_depth(io::Image image, int bit_depth);

/// Averages areas to shrink and interpolates linearly to grow, so that nothing overshoots, and wraps around
/// at the edges. Alpha is a channel like any other, except that it is never sRGB.
io::Image resampled(const io::Image& image, int width, int height, bool is_srgb);

io::Image cropped(const io::Image& image, int64_t x, int64_t y, int64_t width, int64_t height);

void flip_vertically(io::Image& image);

/// Whether it has three or four channels, of which the colours are equal and any alpha is opaque.
bool is_grey_as_colour(const io::Image& image);

}  // namespace warpfuse::texture
