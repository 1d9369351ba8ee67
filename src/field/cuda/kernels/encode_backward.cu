// From the gradients of an encoding's result to those of its parts' features and, if wanted, of its inputs.
// Generated before this file: Features; Parts, a PartList; Reductions, a ReductionList in reverse; kInputs.

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    encode_backward(const __grid_constant__ EncodingArguments arguments, const FeatureArguments memory,
                    const MatrixView<InputElement> d_input, const DeltaUnit delta_unit) {
  using Number = Features::Number;
  allow_next_kernel();
  await_earlier_kernels();
  const Features d_features(memory);
  const BlockSamples samples(arguments.input.rows());
  Reductions::for_each([&]<ReductionStep Step>() {
    samples.for_each<Step.n_cols>(false, [&](int sample, int col) {
      constexpr ReductionStep kStep = Step;
      reduce_backward<Number>(
          kStep, col, [&](int at) { return feature_at(d_features, sample, at); },
          [&](int at, Number gradient) { d_features.store({gradient}, sample, at); });
    });
    __syncthreads();
  });
  if (d_input.data == nullptr) return;

  // Parts may share inputs, and some inputs may have none.
  samples.for_each<kInputs>(true, [&](int sample, int input) { d_input(sample, input) = 0; });
  [[maybe_unused]] const float unit = delta_unit.value();
  Parts::for_each(arguments, [&](const auto& part) {
    __syncthreads();
    part.add_input_gradient(d_features, samples, [&](int sample, int input, Number gradient) {
      d_input(sample, input) = d_input(sample, input) + unit * highest_order(gradient);
    });
  });
}

}  // namespace warpfuse::field
