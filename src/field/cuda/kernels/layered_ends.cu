// What comes before and after the products of a layered pass.
// Generated before this file: Stored, which is Half, float or Dual<float>; kActivation; Objective.
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

using Number = PlainFeatures<Stored>::Number;
constexpr bool kIsHalf = sizeof(Stored) == sizeof(Half);

/// With one weight a thread, and zeros for the padding.
extern "C" __global__ void __launch_bounds__(kElementwiseThreads) copy_weights(const WeightCopy weights) {
  allow_next_kernel();
  await_earlier_kernels();
  const uint32_t index = blockIdx.x * kElementwiseThreads + threadIdx.x;
  if (index >= weights.size) return;
  const uint32_t row = (index - weights.first_size) / weights.pitch;
  const uint32_t col = (index - weights.first_size) % weights.pitch;
  static_cast<Choice<kIsHalf, Half, float>::Type*>(weights.copy)[index] =
      index < weights.first_size ? weights.master[index]
      : col < weights.neurons    ? weights.master[weights.first_size + row * weights.neurons + col]
                                 : 0;
}

/// From the last layer's sums, with one sample a thread.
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

/// See LayerBackward.
WARPFUSE_INLINE Dual<float> tangent_first(Dual<float> delta) { return {delta.tangent, delta.value}; }
WARPFUSE_INLINE float tangent_first(float delta) { return delta; }

/// Likewise. Each block is a part of `head.sums`, and gives deltas of 0 to its samples past the batch's end.
extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    find_deltas(const LayeredHead memory, const __grid_constant__ HeadArguments head) {
  __shared__ float scratch[kElementwiseThreads / kWarpSize];
  allow_next_kernel();
  await_earlier_kernels();
  const PlainFeatures<Number> sums(memory.sums);
  const PlainFeatures<Stored> deltas(memory.deltas);
  const int sample = blockIdx.x * kElementwiseThreads + threadIdx.x;
  const int n_outputs = sample < head.target.rows() ? head.target.cols() : 0;
  const float unit = head.unit.value();
  if (sample == 0) *memory.unit = unit;
  if (memory.ones != nullptr) static_cast<Stored*>(memory.ones)[sample] = 1.0F;
  for (int col = n_outputs; col < head.target.cols(); ++col) deltas(sample, col) = 0.0F;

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
    const Number delta = prediction.tangent * ((Objective::kIsLoss ? 1 : 1 / unit) * term.gradient);
    deltas(sample, col) = kIsHalf ? within_range<Objective>(plain(delta)) : tangent_first(delta);
  }
  if constexpr (Objective::kIsLoss) {
    loss = block_sum(loss * unit, scratch);
    if (threadIdx.x == 0) add_to_global(head.sums.of_part(blockIdx.x).loss, {loss});
  }
}

}  // namespace warpfuse::field
