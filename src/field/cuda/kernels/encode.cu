// An encoding with no table, on its own: one thread a feature.
// Generated before this file: Encoding, Features.

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    encode(const __grid_constant__ EncodingArguments arguments, const FeatureArguments features) {
  allow_next_kernel();
  await_earlier_kernels();
  const Encoding encoding(arguments);
  const int64_t index = int64_t{blockIdx.x} * kElementwiseThreads + threadIdx.x;
  const int sample = index / Encoding::kFeatures, col = index % Encoding::kFeatures;
  if (sample < encoding.n_samples()) Features(features).store({encoding.feature(sample, col)}, sample, col);
}

}  // namespace warpfuse::field
