// The eight symmetries in KataGo's numbering: 1 turns the board upside down, 2 mirrors left and right, and 4
// then exchanges x and y, and with them width and height. Others are sums of these.
#pragma once

#include "warpfuse/go/records.h"

namespace warpfuse::go {

inline constexpr int kSymmetries = 8;

constexpr bool transposes(int symmetry) { return (symmetry & 4) != 0; }

/// All but the two quarter turns undo themselves.
constexpr int inverse_symmetry(int symmetry) { return symmetry == 5 ? 6 : symmetry == 6 ? 5 : symmetry; }

/// Where a point of a board of this size lands. A pass, which is negative, stays as it is.
constexpr int transformed_point(int point, int width, int height, int symmetry) {
  if (point < 0) return point;
  const int x = (symmetry & 2) != 0 ? width - 1 - point % width : point % width;
  const int y = (symmetry & 1) != 0 ? height - 1 - point / width : point / width;
  return transposes(symmetry) ? x * height + y : y * width + x;
}

/// A network's output for point p of the original is then at transformed_point(p, ...).
Features transformed(const Features& features, int symmetry);

}  // namespace warpfuse::go
