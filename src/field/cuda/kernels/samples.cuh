// Which samples a warp of the fused network holds, counted from its `first`.
#pragma once

#include "linalg/cuda/fragment.cuh"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

using namespace linalg;

/// Within a tile, a lane's two rows are consecutive samples.
WARPFUSE_INLINE int sample_of(int first, int tile, int half) {
  return first + 16 * tile + 2 * lane_row() + half;
}

/// For a caller's matrix, whose rows are most likely contiguous.
template <int Tiles, int Cols, class T>
WARPFUSE_INLINE void prefetch_rows(const MatrixView<const T>& matrix, int first, int first_col = 0) {
  constexpr int kLineCols = 128 / sizeof(T);
  const int sample = min(first + lane_index() * Tiles / 2, static_cast<int>(matrix.rows()) - 1);
#pragma unroll
  for (int col = 0; col < Cols; col += kLineCols) prefetch_to_l2(&matrix(sample, first_col + col));
}

}  // namespace warpfuse::field
