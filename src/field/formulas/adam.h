// Adam (Kingma and Ba, 2015) with tiny-cuda-nn's conventions: epsilon meets the uncorrected second moment,
// and each parameter counts its own steps, since table entries that no sample touched sit a step out.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

/// The settings for one class of parameters.
struct AdamRule {
  float learning_rate;
  float beta1, beta2;
  float log_beta1, log_beta2;
  float epsilon;
  float l2_reg;
  float relative_decay, absolute_decay;
  float max_magnitude;  ///< 0 for no bound
  bool skip_zero_gradient;

  WARPFUSE_INLINE bool skips(float gradient) const { return skip_zero_gradient && gradient == 0; }
};

struct AdamRules {
  AdamRule matrices;
  AdamRule encoding;
};

/// Arrays with one element for each parameter.
struct AdamState {
  float* gradient;
  float* first_moments;
  float* second_moments;
  uint32_t* step_counts;
};

/// The learning rate with both moments' bias corrected, given `1 - beta^step` for each.
template <class T>
WARPFUSE_INLINE T corrected_rate(const AdamRule& rule, T first_share, T second_share) {
  return rule.learning_rate * sqrt(second_share) / first_share;
}

/// The learning rate at a parameter's step number `step` (from 1).
template <class T>
WARPFUSE_INLINE T adam_rate(const AdamRule& rule, T step) {
  return corrected_rate(rule, -expm1(step * rule.log_beta1), -expm1(step * rule.log_beta2));
}

template <class T>
WARPFUSE_INLINE void adam_update(const AdamRule& rule, T rate, T gradient, T& param, T& first_moment,
                                 T& second_moment) {
  gradient += rule.l2_reg * param;
  first_moment = rule.beta1 * first_moment + (1 - rule.beta1) * gradient;
  second_moment = rule.beta2 * second_moment + (1 - rule.beta2) * gradient * gradient;
  param = (1 - rule.relative_decay * rate) * param - copysign(rule.absolute_decay * rate, param);
  param -= rate * first_moment / (sqrt(second_moment) + rule.epsilon);
  if (rule.max_magnitude > 0) param = clamp_magnitude(param, T{rule.max_magnitude});
}

}  // namespace warpfuse::field
