// Small kernels that serve every model.
#include "field/cuda/kernels/arguments.h"
#include "linalg/cuda/half.cuh"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

using namespace linalg;

/// Raises `*power` to the largest power of two that is reached by some finite number that `counts`.
template <class T, class Counts>
WARPFUSE_INLINE void raise_to_largest(float* power, const MatrixView<const T>& numbers, Counts&& counts) {
  allow_next_kernel();
  await_earlier_kernels();
  const uint32_t cols = numbers.cols(), count = numbers.rows() * cols;
  float largest = 0;
#pragma unroll 4
  for (uint32_t i = blockIdx.x * kElementwiseThreads + threadIdx.x; i < count;
       i += gridDim.x * kElementwiseThreads) {
    const T* place = &numbers(i / cols, i % cols);
    const float number = *place;
    largest = fmaxf(largest, isfinite(number) && counts(place) ? fabsf(number) : 0);
  }
  constexpr uint32_t kExponentBits = 0x7f800000;
  raise_global_maximum(power, float_from_bits(__float_as_uint(largest) & kExponentBits));
}

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    choose_delta_unit(const MatrixView<const OutputElement> gradients, float* power) {
  raise_to_largest(power, gradients, [](const OutputElement*) { return true; });
}

/// Each tangent follows its value, and counts only if that fits fp16: a sample that is lost anyway must not
/// crush the rest.
extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    choose_tangent_unit(const MatrixView<const float> tangents, float* power) {
  raise_to_largest(power, tangents, [](const float* tangent) { return fabsf(tangent[-1]) <= kLargestFp16; });
}

/// Each part has left its weights' sums, its biases' and its loss in a row of `parts`. This adds the rows to
/// `totals` in a fixed order, and leaves them zero. A block takes 32 columns.
extern "C" __global__ void __launch_bounds__(kPartSumWarps* kWarpSize)
    add_parts_in_order(const MatrixView<float> parts, const GradientSums totals, int n_weights,
                       int n_biases) {
  __shared__ float of_warps[kPartSumWarps][kWarpSize];
  allow_next_kernel();
  await_earlier_kernels();
  const int col = blockIdx.x * kWarpSize + lane_index(), warp = threadIdx.x / kWarpSize;
  float sum = 0;
  if (col < parts.cols()) {
#pragma unroll 8
    for (int part = warp; part < parts.rows(); part += kPartSumWarps) sum += parts(part, col);
    for (int part = warp; part < parts.rows(); part += kPartSumWarps) parts(part, col) = 0;
  }
  of_warps[warp][lane_index()] = sum;
  __syncthreads();
  if (warp > 0 || col >= parts.cols()) return;
#pragma unroll
  for (int other = 1; other < kPartSumWarps; ++other) sum += of_warps[other][lane_index()];
  if (col < n_weights) {
    totals.weights[col] += sum;
  } else if (col < n_weights + n_biases) {
    totals.biases[col - n_weights] += sum;
  } else {
    *totals.loss += sum;
  }
}

}  // namespace warpfuse::field
