// Generated before this file: kShape, Source, Head, Sink.
#include "field/cuda/kernels/mlp_training.cuh"

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    train(const __grid_constant__ SegmentArguments arguments) {
  await_earlier_kernels();
  Head head(arguments);
  train_segment<kShape>(arguments, Source(arguments), head, Sink(arguments));
}

}  // namespace warpfuse::field
