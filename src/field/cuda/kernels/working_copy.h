#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

/// Where the fp16 working copy keeps each parameter: matrices in the order of a SharedMatrix, then the table.
struct WorkingCopy {
  uint16_t* values;  ///< null if there is no copy to write
  uint32_t n_params;
  uint32_t n_network_params;
  uint32_t first_matrix_size;
  uint32_t first_matrix_cols;
  uint32_t other_matrix_cols;
};

// The shape of every kernel that passes over parameters.
inline constexpr int kParamThreads = 128;
inline constexpr int kParamsPerThread = 4;
inline constexpr int64_t kParamsPerBlock = int64_t{kParamThreads} * kParamsPerThread;

}  // namespace warpfuse::field
