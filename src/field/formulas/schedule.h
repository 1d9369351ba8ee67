// When a part of an optimizer acts, and at what learning rate. Both follow from the number of updates that
// the trainer has finished, so that one counter on the device is all that a replayed graph needs.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field::optim {

/// Of optimizers nested in one another, the innermost included.
inline constexpr int kMaxOptimizerDepth = 8;

/// An ExponentialDecay that takes a step every `period` updates.
struct Decay {
  uint32_t period;
  uint32_t start, interval, end;
  float log_base;

  /// The logarithm of what multiplies the rate in the step that update number `update` (from 0) belongs to.
  WARPFUSE_INLINE float log_factor(uint32_t update) const {
    const uint32_t step = update / period < end ? update / period : end;
    const uint32_t times = step < start ? 0 : (step - start) / interval + 1;
    return static_cast<float>(times) * log_base;
  }
};

/// A step of one optimizer.
struct Step {
  uint32_t index;  ///< from 0
  float rate;
};

struct Schedule {
  uint32_t period = 1;  ///< updates to a step: the product of the multipliers of each Batched around it
  uint32_t every = 1;   ///< it acts in the steps whose index is a multiple of this
  float rate = 1;
  int n_decays = 0;
  Decay decays[kMaxOptimizerDepth - 1] = {};

  WARPFUSE_INLINE bool is_constant() const { return period == 1 && every == 1 && n_decays == 0; }

  WARPFUSE_INLINE bool is_due(uint32_t update) const {
    return (update + 1) % period == 0 && update / period % every == 0;
  }

  WARPFUSE_INLINE Step step(uint32_t update) const {
    float log_factor = 0;
    for (int i = 0; i < n_decays; ++i) log_factor += decays[i].log_factor(update);
    return {update / period, rate * exp(log_factor)};
  }
};

}  // namespace warpfuse::field::optim
