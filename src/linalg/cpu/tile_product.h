// Products of fp32 matrices that fit in one core's cache: the inner step of the CPU's networks and GEMMs.
#pragma once

#include <cstdint>

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// The floats in a cache line, and in the widest vector.
inline constexpr int64_t kLineFloats = 16;

/// A row stride of an odd number of cache lines, which spreads the rows over all of the cache's sets.
constexpr int64_t spread_stride(int64_t cols) { return round_up(cols, kLineFloats) | kLineFloats; }

/// What becomes of each element `p` of a product and the element `c` that it lands on.
enum class TileEpilogue {
  kStore,  ///< c = p
  kAdd,    ///< c += p
  kRelu,   ///< c = p < 0 ? 0 : p
  kGate,   ///< c = c > 0 ? p : 0, which turns ReLU's outputs into the gradient of its inputs
};

/// Lands `a b` on `c`, on the calling thread. `a` has any strides. The rows of `b` and `c` are contiguous,
/// and their length is a multiple of kLineFloats; they are fastest when aligned to cache lines.
/// `row_bias`, unless it is null, holds a number to add to each row of the product.
void multiply_tile(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c,
                   TileEpilogue epilogue, const float* row_bias = nullptr);

/// A matrix cut into panels of `width` columns, of which only the last may be narrower. The panels are
/// row-major and follow each other without gaps. All widths are multiples of kLineFloats.
struct Panels {
  const float* data;
  int64_t width;
  /// Of the array that holds the matrix, and perhaps others after it.
  const float* end;
};

/// The width that is fastest on this processor. It divides kWidestPanel.
int64_t best_panel_width();
inline constexpr int64_t kWidestPanel = 4 * kLineFloats;

/// c = a b, for a `b` that need not be in any cache: while one panel is multiplied, the next in the array is
/// fetched. The rows of `a` and `c` are contiguous.
void multiply_tile(MatrixView<const float> a, Panels b, MatrixView<float> c);

}  // namespace warpfuse::linalg
