// A convolution by position: a product for each position of the window, with a row for each image. All rows
// of a tile then have the same taps in the padding, and those are left out. The host reads this too.
#pragma once

#include "linalg/operands.h"

namespace warpfuse::linalg {

/// Consecutive taps or positions, along one axis.
struct Range {
  int first;
  int count;
};

/// Those of the window at `position` that fall on the image.
WARPFUSE_INLINE Range taps_on_image(const Slide& slide, int position) {
  const int corner = slide.coordinate(position, 0);
  const auto taps_before = [&](int coordinate) {
    const int taps = coordinate > corner ? (coordinate - corner - 1) / slide.dilation + 1 : 0;
    return taps < slide.taps ? taps : slide.taps;
  };
  return {taps_before(0), taps_before(slide.extent) - taps_before(0)};
}

struct Position {
  int y;
  int x;
};

/// The positions at which the whole window is on the image.
struct Interior {
  Range y;
  Range x;

  /// The interior comes first, so that the positions with less to do fill the gaps of the last wave.
  WARPFUSE_INLINE Position nth_position(const Patches& patches, uint32_t n) const {
    const uint32_t height = patches.y.positions, width = patches.x.positions, area = y.count * x.count;
    const auto from_corner = [&](uint32_t down, uint32_t across) {
      return Position{static_cast<int>((y.first + down) % height),
                      static_cast<int>((x.first + across) % width)};
    };
    if (n < area) return from_corner(n / x.count, n % x.count);
    if (n >= y.count * width) return from_corner(n / width, n % width);
    const uint32_t beside = width - x.count;
    return from_corner((n - area) / beside, x.count + (n - area) % beside);
  }
};

}  // namespace warpfuse::linalg
