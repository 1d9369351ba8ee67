#pragma once

#include "field/cuda/kernels/param_pass.cuh"
#include "linalg/cuda/fragment.cuh"

namespace warpfuse::field {

/// For a weight or a table's parameter. Every matrix after the first has the same columns, so together they
/// are one tall matrix.
WARPFUSE_INLINE uint32_t working_index(const WorkingCopy& copy, uint32_t index) {
  if (index >= copy.n_network_params) return copy.tables + (index - copy.n_network_params);
  if (index < copy.first_matrix_size) {
    const uint32_t cols = copy.first_matrix_cols;
    return core_order_index(index / cols, index % cols, cols);
  }
  index -= copy.first_matrix_size;
  const uint32_t width = round_up(copy.neurons, 16U);
  uint32_t row = index / copy.neurons;
  if (width != copy.neurons)
    row += min(row / copy.neurons, copy.n_hidden_layers - 1) * (width - copy.neurons);
  return copy.second_matrix + core_order_index(row, index % copy.neurons, width);
}

/// Writes the parameters from `index`, a multiple of N, if there is a copy.
template <int N>
WARPFUSE_INLINE void store_working(const WorkingCopy& copy, uint32_t index, const float (&params)[N]) {
  if (copy.values == nullptr) return;
  const auto pair = [&](float a, float b) { return copy.is_bfloat16 ? pack<true>(a, b) : pack<false>(a, b); };
  const auto is_bias = [&](uint32_t i) { return i >= copy.n_weights && i < copy.n_network_params; };
  if constexpr (N == 4) {
    if (copy.neurons % N == 0) {
      if (is_bias(index)) return;
      at<N>(copy.values, working_index(copy, index)) = {pair(params[0], params[1]),
                                                        pair(params[2], params[3])};
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (!is_bias(index + i)) copy.values[working_index(copy, index + i)] = pair(params[i], 0);
  }
}

}  // namespace warpfuse::field
