// From the gradients of an encoding's features to those of its inputs: one thread a sample.
// Generated before this file: Encoding, Features.

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    input_gradient(const __grid_constant__ EncodingArguments arguments, const FeatureArguments d_features,
                   const MatrixView<float> d_input) {
  allow_next_kernel();
  await_earlier_kernels();
  const Encoding encoding(arguments);
  const int sample = blockIdx.x * kElementwiseThreads + threadIdx.x;
  if (sample < encoding.n_samples()) encoding.input_gradient(d_input, sample, Features(d_features));
}

}  // namespace warpfuse::field
