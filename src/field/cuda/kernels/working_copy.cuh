#pragma once

#include "field/cuda/kernels/param_pass.cuh"
#include "linalg/cuda/fragment.cuh"

namespace warpfuse::field {

/// Writes the parameters from `index`, a multiple of N, if there is a copy. Every matrix after the first has
/// the same columns, so together they are one tall matrix.
template <int N>
WARPFUSE_INLINE void store_working(const WorkingCopy& copy, uint32_t index, const float (&params)[N]) {
  if (copy.values == nullptr) return;
  const uint32_t first_size = copy.first_matrix_size;
  if (index < first_size) {
    index = core_order_index(index, copy.first_matrix_cols);
  } else if (index < copy.n_network_params) {
    index = first_size + core_order_index(index - first_size, copy.other_matrix_cols);
  }
  at<N>(copy.values, index).set(params);
}

}  // namespace warpfuse::field
