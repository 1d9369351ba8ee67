// What follows the last layer of layer.cu, with one sample a thread.
// Generated before this file: Number, kActivation, Objective.
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    write_outputs(const FeatureArguments memory, const MatrixView<OutputElement> output) {
  allow_next_kernel();
  await_earlier_kernels();
  const PlainFeatures<Number> sums(memory);
  const int sample = blockIdx.x * kElementwiseThreads + threadIdx.x;
  if (sample >= output.rows()) return;
  for (int col = 0; col < output.cols(); ++col) {
    output(sample, col) = highest_order(activate<kActivation>(sums(sample, col)));
  }
}

/// Replaces the sums by their deltas. Each block is a part of `head.sums`.
extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    find_deltas(const FeatureArguments memory, const __grid_constant__ HeadArguments head) {
  __shared__ float scratch[kElementwiseThreads / kWarpSize];
  allow_next_kernel();
  await_earlier_kernels();
  const PlainFeatures<Number> sums(memory);
  const int sample = blockIdx.x * kElementwiseThreads + threadIdx.x;
  const int n_outputs = sample < head.target.rows() ? head.target.cols() : 0;

  float luminance = 0;
  for (int col = 0; Objective::kHasLuminance && col < n_outputs && luminance_weight(col, n_outputs) > 0;
       ++col) {
    luminance += luminance_weight(col, n_outputs) * plain(activate<kActivation>(sums(sample, col)));
  }
  float loss = 0;
  for (int col = 0; col < n_outputs; ++col) {
    const Dual<Number> prediction = activate<kActivation>(variable(sums(sample, col)));
    const LossTerm<float> term = Objective::term(plain(prediction), head.target(sample, col),
                                                 Objective::kHasPdf ? head.pdf(sample, col) : 1, luminance);
    loss += term.value;
    sums(sample, col) = prediction.tangent * term.gradient;
  }
  if constexpr (Objective::kIsLoss) {
    loss = block_sum(loss * head.unit.value(), scratch);
    if (threadIdx.x == 0) add_to_global(head.sums.of_part(blockIdx.x).loss, {loss});
  }
}

}  // namespace warpfuse::field
