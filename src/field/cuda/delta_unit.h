// A caller's gradients, and the features' tangents, may have any size. Powers of two bring them into fp16's
// range.
#pragma once

#include <algorithm>

#include "field/cuda/kernels/arguments.h"
#include "runtime/cuda/kernel.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// For the largest of the outputs' gradients. It leaves deltas a factor of 2^14 to grow and to shrink by. An
/// exponential's slope is likely large.
inline float largest_delta(Activation output_activation) {
  return output_activation == Activation::kExponential ? 0.25F : 2;
}

/// `chooser` is a kernel of sums.cu, and `*chosen` must be zero.
template <class T>
DeltaUnit choose_unit(const Stream& stream, const cuda::Kernel& chooser, int sm_count,
                      MatrixView<const T> values, float* chosen, float largest_becomes) {
  const int64_t pieces = ceil_div(values.rows() * values.cols(), int64_t{4} * kElementwiseThreads);
  chooser.launch(stream, std::min(pieces, int64_t{16} * sm_count), kElementwiseThreads, values, chosen);
  return {1 / largest_becomes, chosen};
}

}  // namespace warpfuse::field
