// Rewrites a working copy from the master parameters. It serves every model, so nothing is generated.
#include "field/cuda/kernels/working_copy.cuh"

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kParamThreads)
    refresh_working_copy(float* params, const WorkingCopy copy) {
  allow_next_kernel();
  await_earlier_kernels();
  for_my_params(copy.n_params,
                [&]<int N>(uint32_t index) { store_working(copy, index, at<N>(params, index).value); });
}

}  // namespace warpfuse::field
