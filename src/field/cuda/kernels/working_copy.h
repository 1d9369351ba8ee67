#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

/// Where the 16-bit working copy keeps each parameter. First come the matrices, in the order of a
/// SharedMatrix and with the hidden layers padded by zeros to a multiple of 16, and then the tables. Biases
/// stay in fp32.
struct WorkingCopy {
  uint16_t* values;  ///< null if there is no copy to write
  uint32_t n_params;
  uint32_t n_network_params;
  uint32_t n_weights;
  uint32_t first_matrix_size;
  uint32_t first_matrix_cols;
  uint32_t n_hidden_layers;
  uint32_t neurons;
  // In the copy.
  uint32_t second_matrix;
  uint32_t tables;
  bool is_bfloat16;
};

// The shape of every kernel that passes over parameters.
inline constexpr int kParamThreads = 128;
inline constexpr int kParamsPerThread = 4;
inline constexpr int64_t kParamsPerBlock = int64_t{kParamThreads} * kParamsPerThread;

}  // namespace warpfuse::field
