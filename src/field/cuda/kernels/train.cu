// Generated before this file: kShape, Source, Head, Sink.
#ifdef WARPFUSE_WARPS_WORK_ALONE
#include "field/cuda/kernels/solo_training.cuh"
#else
#include "field/cuda/kernels/mlp_training.cuh"
#endif

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    train(const __grid_constant__ SegmentArguments arguments) {
  await_earlier_kernels();
  Head head(arguments);
  train_segment<kShape>(arguments, Source(arguments), head, Sink(arguments));
}

}  // namespace warpfuse::field
