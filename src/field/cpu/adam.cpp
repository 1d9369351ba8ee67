#include "field/cpu/adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kBlock = 256;

/// `1 - beta^step`. The compiler vectorises all of Adam but this.
void find_shares(const float (&steps)[kBlock], float log_beta, float (&shares)[kBlock]) {
  const hn::CappedTag<float, kBlock> tag;
  for (size_t i = 0; i < kBlock; i += hn::Lanes(tag)) {
    hn::StoreU(hn::Neg(hn::Expm1(tag, hn::Mul(hn::LoadU(tag, steps + i), hn::Set(tag, log_beta)))), tag,
               shares + i);
  }
}

void step_block(const AdamRule rule, const AdamState state, float* params, Range block) {
  float steps[kBlock] = {};
  float first_shares[kBlock];
  float second_shares[kBlock];
  for (int64_t i = 0; i < block.count; ++i)
    steps[i] = static_cast<float>(state.step_counts[block.first + i]) + 1;
  find_shares(steps, rule.log_beta1, first_shares);
  find_shares(steps, rule.log_beta2, second_shares);

#pragma omp simd
  for (int64_t i = block.first; i < block.end(); ++i) {
    const float gradient = state.gradient[i];
    const float old_param = params[i];
    const float old_first = state.first_moments[i];
    const float old_second = state.second_moments[i];
    float param = old_param;
    float first = old_first;
    float second = old_second;
    const float rate = corrected_rate(rule, first_shares[i - block.first], second_shares[i - block.first]);
    adam_update(rule, rate, gradient, param, first, second);

    const bool skipped = rule.skips(gradient);
    params[i] = skipped ? old_param : param;
    state.first_moments[i] = skipped ? old_first : first;
    state.second_moments[i] = skipped ? old_second : second;
    state.step_counts[i] += skipped ? 0 : 1;
    state.gradient[i] = 0;
  }
}

void step_range(const AdamRule& rule, const AdamState& state, float* params, Range range) {
  for_pieces(range, kBlock, [&](Range block) { step_block(rule, state, params, block); });
}

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {

HWY_EXPORT(step_range);

void adam_step(const AdamRule& rule, const AdamState& state, float* params, Range range) {
  HWY_DYNAMIC_DISPATCH(step_range)(rule, state, params, range);
}

}  // namespace warpfuse::field
#endif
