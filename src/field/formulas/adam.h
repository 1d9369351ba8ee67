// Adam (Kingma and Ba, 2015) with tiny-cuda-nn's conventions: epsilon meets the uncorrected second moment,
// and each parameter counts its own steps, since table entries that no sample touched sit a step out.
#pragma once

#include "field/formulas/sweeps.h"

namespace warpfuse::field::optim {

/// Limits on what multiplies the first moment.
struct RateBounds {
  float lower = 0;
  float upper = 3.4e38F;
};

/// The settings for one class of parameters.
struct AdamRule {
  float rate_factor;
  float beta1, beta2;
  float log_beta1, log_beta2;
  float epsilon;
  float l2_reg;
  WeightDecay decay;
  float max_magnitude, max_gradient;  ///< 0 for no bound
  bool skip_zero_gradient;
  bool frozen;

  WARPFUSE_INLINE bool skips(float gradient) const { return skip_zero_gradient && gradient == 0; }

  /// `rate` with both moments' bias corrected, given `1 - beta^step` for each.
  WARPFUSE_INLINE float corrected(float rate, float first_share, float second_share) const {
    return rate * rate_factor * sqrt(second_share) / first_share;
  }

  /// The same at a parameter's step number `step` (from 1).
  WARPFUSE_INLINE float corrected(float rate, float step) const {
    return corrected(rate, -expm1(step * log_beta1), -expm1(step * log_beta2));
  }

  WARPFUSE_INLINE void update(float rate, RateBounds bounds, float gradient, float& param,
                              float& first_moment, float& second_moment) const {
    gradient += l2_reg * param;
    gradient = max_gradient > 0 ? clamp_magnitude(gradient, max_gradient) : gradient;
    first_moment = beta1 * first_moment + (1 - beta1) * gradient;
    second_moment = beta2 * second_moment + (1 - beta2) * gradient * gradient;
    float scale = rate / (sqrt(second_moment) + epsilon);
    scale = scale < bounds.lower ? bounds.lower : scale;
    scale = scale > bounds.upper ? bounds.upper : scale;
    param = decay.of(param, rate) - scale * first_moment;
    param = max_magnitude > 0 ? clamp_magnitude(param, max_magnitude) : param;
  }
};

struct Adam {
  AdamRule matrices;
  AdamRule encoding;
  uint32_t n_matrix_params;  ///< which come first
  bool adabound;

  float* params;
  float* gradient;
  float* first_moments;
  float* second_moments;
  uint32_t* step_counts;

  /// AdaBound (Luo et al., 2019) closes in on SGD at a rate of 0.1.
  WARPFUSE_INLINE RateBounds bounds(Step step) const {
    if (!adabound) return {};
    const float age = (1 - matrices.beta2) * static_cast<float>(step.index + 1);
    return {0.1F - 0.1F / (age + 1), 0.1F + 0.1F / age};
  }
};

}  // namespace warpfuse::field::optim
