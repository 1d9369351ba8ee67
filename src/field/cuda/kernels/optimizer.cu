// Passes over all parameters, kParamsPerThread at a time. They serve every model, so nothing is generated.
#include "field/cuda/kernels/working_copy.cuh"
#include "field/formulas/adam.h"
#include "field/formulas/loss.h"

namespace warpfuse::field {

extern "C" __global__ void __launch_bounds__(kParamThreads)
    adam(float* params, const WorkingCopy copy, const __grid_constant__ AdamRules rules,
         const AdamState state, LossRecord* record) {
  allow_next_kernel();
  await_earlier_kernels();
  for_my_params(copy.n_params, [&]<int N>(uint32_t index) {
    const AdamRule& rule = index < copy.n_network_params ? rules.matrices : rules.encoding;
    const Packed<float, N> gradient = at<N>(state.gradient, index);
    bool any = false;
#pragma unroll
    for (const float value : gradient.value) any |= !rule.skips(value);
    if (!any) return;

    Packed<float, N> param = at<N>(params, index);
    Packed<float, N> first = at<N>(state.first_moments, index);
    Packed<float, N> second = at<N>(state.second_moments, index);
    Packed<uint32_t, N> steps = at<N>(state.step_counts, index);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (rule.skips(gradient.value[i])) continue;
      const float rate = adam_rate(rule, static_cast<float>(++steps.value[i]));
      adam_update(rule, rate, gradient.value[i], param.value[i], first.value[i], second.value[i]);
    }
    at<N>(params, index) = param;
    at<N>(state.first_moments, index) = first;
    at<N>(state.second_moments, index) = second;
    at<N>(state.step_counts, index) = steps;
    at<N>(state.gradient, index) = {};
    store_working(copy, index, param.value);
  });
  if (blockIdx.x == 0 && threadIdx.x == 0) record->close_step();
}

}  // namespace warpfuse::field
