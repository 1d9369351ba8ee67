// Runs a list of steps, each on a range of blocks. The generated text defines WARPFUSE_KERNEL, its name;
// kStepMask, which has a bit for each step that it knows; kStepBlocks, of which so many must fit an SM; and
// fix_sizes.
#include "linalg/cuda/ptx.cuh"
#include "spike/engine/cuda/kernels/arguments.h"

namespace warpfuse::spike {

template <Step Kind>
WARPFUSE_INLINE void run_block(const View& view, const Job& job, int block) {
  if constexpr ((kStepMask >> static_cast<int>(Kind) & 1) != 0) {
    const Extent extent = extent_of(items_of(Kind), view, job);
    const int64_t item = int64_t{block} * (kStepThreads / extent.width) + threadIdx.x / extent.width;
    if (item >= int64_t{extent.data} * extent.count) return;
    const int datum = extent.data == 1 ? 0 : static_cast<int>(item / extent.count);
    run_step<Kind, float>(view, job,
                          {datum, static_cast<int>(item - int64_t{datum} * extent.count),
                           static_cast<int>(threadIdx.x % extent.width)});
  }
}

extern "C" __global__ void __launch_bounds__(kStepThreads, kStepBlocks)
    WARPFUSE_KERNEL(const __grid_constant__ StepArguments arguments) {
  int index = 0, first_block = 0;
  while (blockIdx.x >= arguments.list[index].end_block) first_block = arguments.list[index++].end_block;
  View view = arguments.view;
  fix_sizes(view);
  linalg::allow_next_kernel();
  linalg::await_earlier_kernels();
  switch (arguments.list[index].step) {
#define WARPFUSE_RUN(name, over) \
  case Step::name: return run_block<Step::name>(view, arguments.job, blockIdx.x - first_block);
    WARPFUSE_SPIKE_STEPS(WARPFUSE_RUN)
#undef WARPFUSE_RUN
  }
}

}  // namespace warpfuse::spike
