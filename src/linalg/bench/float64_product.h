// The slow, obvious twin of every product: one element at a time, in float64, from the public arguments
// alone.
#pragma once

#include <array>
#include <cstdint>

#include "warpfuse/linalg/products.h"

namespace warpfuse::linalg {

using Index = std::array<int64_t, kMaxRank>;

/// What an element of the output should be.
struct Expected {
  /// Exact, and so not yet rounded to `type`.
  double value;
  /// How far from that any device may be before it rounds. It takes rounding errors for independent, as they
  /// are for varied data. Sums of whole numbers from -4 to 4 have none, which lets a test find one wrong term
  /// among a million.
  double error_bound;
  Type type;

  /// Whether `result` is what some number within the bound rounds to.
  bool admits(double result) const;
};

/// The arguments are valid, and their arrays are in host memory. The output's memory is not read, and C must
/// hold what it held before the product. `index` has a place for each axis of the output, from the first.
Expected float64_element(const Gemm& gemm, const Index& index);
Expected float64_element(const Conv2d& conv, const Index& index);

}  // namespace warpfuse::linalg
