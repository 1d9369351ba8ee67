// Generated before this file: kShape, Source, Head.
#include "field/cuda/kernels/mlp_training.cuh"

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    train(const __grid_constant__ SegmentArguments arguments) {
  await_earlier_kernels();
  const TrainingJob job{arguments.weights, arguments.n_samples, arguments.last_first, arguments.d_weights,
                        arguments.scale};
  Head head{arguments};
  train_segment<kShape>(job, Source(arguments), head, StoredTiles<kShape.inputs>(arguments));
  head.finish();
}

}  // namespace warpfuse::field
