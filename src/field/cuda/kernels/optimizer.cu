// Passes over all parameters, kParamsPerThread at a time. They serve every model, so nothing is generated.
#include "field/formulas/adam.h"

namespace warpfuse::field {

template <int N, class T>
WARPFUSE_INLINE Packed<T, N>& at(T* array, uint32_t index) {
  return *reinterpret_cast<Packed<T, N>*>(array + index);
}

/// Every matrix after the first has the same columns, so together they are one tall matrix.
template <int N>
WARPFUSE_INLINE void store_working(const WorkingCopy& copy, uint32_t index, const float (&params)[N]) {
  const uint32_t first_size = copy.first_matrix_size;
  if (index < first_size) {
    index = core_order_index(index, copy.first_matrix_cols);
  } else if (index < copy.n_network_params) {
    index = first_size + core_order_index(index - first_size, copy.other_matrix_cols);
  }
  at<N>(copy.values, index).set(params);
}

/// Calls `body.template operator()<N>(index)` for the thread's parameters: all at once, or singly at the very
/// end.
template <class Body>
WARPFUSE_INLINE void for_my_params(uint32_t n_params, Body&& body) {
  const uint32_t first = (blockIdx.x * kElementwiseThreads + threadIdx.x) * kParamsPerThread;
  if (first + kParamsPerThread <= n_params) return body.template operator()<kParamsPerThread>(first);
#pragma unroll 1
  for (uint32_t index = first; index < n_params; ++index) body.template operator()<1>(index);
}

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    refresh_working_copy(float* params, const WorkingCopy copy) {
  allow_next_kernel();
  await_earlier_kernels();
  for_my_params(copy.n_params,
                [&]<int N>(uint32_t index) { store_working(copy, index, at<N>(params, index).value); });
}

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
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
