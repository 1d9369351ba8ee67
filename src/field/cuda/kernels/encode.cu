// All of an encoding but its grids, whose features are there already, in the order that encoding_layout.h
// gives. Generated before this file: Features; Parts, a PartList; Reductions, a ReductionList.

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    encode(const __grid_constant__ EncodingArguments arguments, const FeatureArguments memory) {
  allow_next_kernel();
  await_earlier_kernels();
  const Features features(memory);
  const BlockSamples samples(round_up<int>(arguments.input.rows(), Features::kSampleMultiple));
  Parts::for_each(arguments, [&](const auto& part) { part.encode(features, samples); });
  Reductions::for_each([&]<ReductionStep Step>() {
    __syncthreads();
    samples.for_each<Step.n_cols>(false, [&](int sample, int col) {
      constexpr ReductionStep kStep = Step;
      const auto at = [&](int operand_col) { return feature_at(features, sample, operand_col); };
      features.store({reduced<Features::Number>(kStep, col, at)}, sample, kStep.first_col + col);
    });
  });
}

}  // namespace warpfuse::field
