// How the host and the kernels both speak of a product's arrays.
#pragma once

#include "warpfuse/linalg/kinds.h"

#ifndef __CUDACC_RTC__
#include <compare>
#endif

namespace warpfuse::linalg {

/// The epilogue's arrays. The two scales are alike, and either may vary along either axis.
enum Term : int { kScale, kOtherScale, kAddend, kBias, kTermCount };

/// How a window slides along the height or the width of an image.
struct Slide {
  int extent;     ///< of the image
  int taps;       ///< the window's extent
  int positions;  ///< the output's extent
  int stride;
  int padding;
  int dilation;
  /// Elements between the image's neighbours on this axis.
  int64_t pitch;

  WARPFUSE_INLINE int coordinate(int position, int tap) const {
    return position * stride - padding + tap * dilation;
  }
  WARPFUSE_INLINE bool holds(int coordinate) const {
    return static_cast<uint32_t>(coordinate) < static_cast<uint32_t>(extent);
  }

#ifndef __CUDACC_RTC__
  auto operator<=>(const Slide&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
#endif
};

/// Images seen as a matrix, with a row for each (image, y position, x position) and a column for each (y tap,
/// x tap, channel). Filters are images that the window covers exactly, and so have one row each.
struct Patches {
  int64_t images;
  int64_t image_pitch;
  Slide y;
  Slide x;
  int channels;
  int64_t channel_pitch;

#ifndef __CUDACC_RTC__
  auto operator<=>(const Patches&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
#endif
};

}  // namespace warpfuse::linalg
