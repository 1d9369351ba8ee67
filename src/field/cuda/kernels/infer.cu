// Generated before this file: kShape, Source, Output.

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    infer(const __grid_constant__ SegmentArguments arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  infer_segment<kShape>(arguments, Source(arguments), Output{arguments});
}

}  // namespace warpfuse::field
