// One pass of an optimizer. It serves every model. The generated text defines Rule, and kIsTimed, which is
// false if the update is this pass alone and is the same in every step.
#include "field/cuda/kernels/optimizer_clock.h"
#include "field/cuda/kernels/working_copy.cuh"
#include "field/formulas/adam.h"

namespace warpfuse::field::optim {

/// Whether the sweep's first parameter and all of the arrays start on a whole group of parameters.
template <class... T>
WARPFUSE_INLINE bool are_aligned(const Sweep& sweep, T*... arrays) {
  return ((reinterpret_cast<uint64_t>(arrays) / sizeof(float)) | ... | sweep.first) % kParamsPerThread == 0;
}

WARPFUSE_INLINE void run(const Adam& adam, const Sweep& sweep, const WorkingCopy& copy, uint32_t update) {
  const bool straddles =
      my_first_param() < adam.n_matrix_params && my_first_param() + kParamsPerThread > adam.n_matrix_params;
  const auto body = [&]<int N>(uint32_t index) {
    const AdamRule& rule = index < adam.n_matrix_params ? adam.matrices : adam.encoding;
    const Packed<float, N> gradient = at<N>(adam.gradient, index);
    bool any = false;
#pragma unroll
    for (const float value : gradient.value) any |= !rule.skips(value);
    if (!any || (kIsTimed && !sweep.schedule.is_due(update))) return;
    at<N>(adam.gradient, index) = {};
    if (rule.frozen) return;

    Packed<float, N> param = at<N>(adam.params, index);
    Packed<float, N> first = at<N>(adam.first_moments, index);
    Packed<float, N> second = at<N>(adam.second_moments, index);
    Packed<uint32_t, N> steps = at<N>(adam.step_counts, index);
    const Step step = kIsTimed ? sweep.schedule.step(update) : Step{0, sweep.schedule.rate};
    const RateBounds bounds = kIsTimed ? adam.bounds(step) : RateBounds{};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (rule.skips(gradient.value[i])) continue;
      const float rate = rule.corrected(step.rate, static_cast<float>(++steps.value[i]));
      rule.update(rate, bounds, gradient.value[i], param.value[i], first.value[i], second.value[i]);
    }
    at<N>(adam.params, index) = param;
    at<N>(adam.first_moments, index) = first;
    at<N>(adam.second_moments, index) = second;
    at<N>(adam.step_counts, index) = steps;
    store_working(copy, sweep.first + index, param.value);
  };
  for_my_params(sweep.count, body, are_aligned(sweep, adam.gradient) && !straddles);
}

template <class Elementwise>
WARPFUSE_INLINE void run(const Elementwise& rule, const Sweep& sweep, const WorkingCopy& copy,
                         uint32_t update) {
  if (!sweep.schedule.is_due(update)) return;
  const Step step = sweep.schedule.step(update);
  const auto arrays = rule.arrays(step);
  const auto function = rule.function(step);
  constexpr int kCount = decltype(arrays)::kCount;
  bool aligned = true;
#pragma unroll
  for (float* array : arrays.at) aligned &= are_aligned(sweep, array);

  const auto body = [&]<int N>(uint32_t index) {
    Packed<float, N> groups[kCount];
    unrolled<0, kCount>([&]<int A> { groups[A] = at<N>(arrays.at[A], index); });
#pragma unroll
    for (int i = 0; i < N; ++i) {
      float values[kCount];
      unrolled<0, kCount>([&]<int A> { values[A] = groups[A].value[i]; });
      function(values);
      unrolled<0, kCount>([&]<int A> { groups[A].value[i] = values[A]; });
    }
    unrolled<0, Elementwise::kWritten>([&]<int A> { at<N>(arrays.at[A], index) = groups[A]; });
    if (sweep.mirror != nullptr) at<N>(sweep.mirror, index) = groups[0];
    store_working(copy, sweep.first + index, groups[0].value);
  };
  for_my_params(sweep.count, body, aligned);
}

/// A block sums one segment.
WARPFUSE_INLINE void run(const SegmentSums& rule, const Sweep& sweep, const WorkingCopy& /*copy*/,
                         uint32_t update) {
  if (!sweep.schedule.is_due(update)) return;
  const uint32_t end = rule.bounds[blockIdx.x + 1];
  float sum = 0;
#pragma unroll 8
  for (uint32_t i = rule.bounds[blockIdx.x] + threadIdx.x; i < end; i += kParamThreads) {
    sum += rule.term(i);
  }

  __shared__ float warp_sums[kParamThreads / kWarpSize];
  sum = block_sum(sum, warp_sums);
  if (threadIdx.x == 0) rule.sums[blockIdx.x] = sum;
}

WARPFUSE_INLINE void run(const SecondMoments& rule, const Sweep& sweep, const WorkingCopy& /*copy*/,
                         uint32_t update) {
  if (threadIdx.x == 0 && sweep.schedule.is_due(update)) rule.update();
}

extern "C" __global__ void __launch_bounds__(kParamThreads)
    optimizer_pass(const __grid_constant__ Rule rule, const __grid_constant__ Sweep sweep,
                   const __grid_constant__ WorkingCopy copy, const OptimizerClock clock) {
  allow_next_kernel();
  await_earlier_kernels();
  const bool is_last = clock.warp_copies != nullptr;
  const uint32_t thread = blockIdx.x * kParamThreads + threadIdx.x;
  uint32_t* finished = is_last ? clock.warp_copies + thread / kWarpSize : &clock.record->steps;
  const uint32_t update = kIsTimed ? *finished : 0;

  run(rule, sweep, copy, update);

  if (!is_last) return;
  if constexpr (kIsTimed) {
    __syncwarp();
    if (thread % kWarpSize == 0) *finished = update + 1;
  }
  if (thread == 0) clock.record->close_step();
}

}  // namespace warpfuse::field::optim
