#pragma once

#include "warpfuse/base/portable.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

template <class T>
struct LossTerm {
  T value;
  T gradient;
};

/// One output's loss, before the division by the batch's number of outputs.
/// A relative loss's denominator counts as a constant in the gradient.
template <Loss Kind, class T>
WARPFUSE_INLINE LossTerm<T> loss_term(T prediction, T target) {
  const T error = prediction - target;
  const T weighted = Kind == Loss::kRelativeL2 ? error / (prediction * prediction + T{0.01}) : error;
  return {weighted * error, 2 * weighted};
}

/// Lives in the device's memory, so that training never has to wait for the host. Starts as zeros.
struct LossRecord {
  float pending;  ///< summed since the last update
  float latest;
  uint32_t steps;
  uint32_t diverged_at;  ///< the first step, counted from 1, whose loss was not finite; 0 if none

  WARPFUSE_INLINE void close_step() {
    latest = pending;
    pending = 0;
    ++steps;
    if (diverged_at == 0 && !(fabs(latest) <= 3.4e38F)) diverged_at = steps;
  }
};

}  // namespace warpfuse::field
