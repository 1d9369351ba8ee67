#pragma once

#include "field/formulas/elementary.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

template <class T>
struct LossTerm {
  T value;
  T gradient;
};

/// What an output counts for in its sample's luminance. Six outputs or more start with two colours, which
/// add.
WARPFUSE_INLINE constexpr float luminance_weight(int output, int n_outputs) {
  if (output >= (n_outputs >= 6 ? 6 : 3)) return 0;
  return output % 3 == 0 ? 0.299F : output % 3 == 1 ? 0.587F : 0.114F;
}

/// One output's loss, before the division by the batch's number of outputs. Only RelativeL2Luminance reads
/// `luminance`, the prediction's. A relative loss's denominator counts as a constant in the gradient.
template <Loss Kind, class Math = Precise, class T>
WARPFUSE_INLINE LossTerm<T> loss_term(T prediction, T target, T pdf = 1, T luminance = 0) {
  constexpr T kFloor = 0.01F;
  const T error = prediction - target;
  const auto squared = [&](T divisor) {
    const T weighted = error / (divisor * pdf);
    return LossTerm<T>{weighted * error, 2 * weighted};
  };
  const auto absolute = [&](T divisor) {
    const T sign = copysign(1 / (divisor * pdf), error);
    return LossTerm<T>{sign * error, sign};
  };
  if constexpr (Kind == Loss::kL2) {
    return squared(1);
  } else if constexpr (Kind == Loss::kRelativeL2) {
    return squared(prediction * prediction + kFloor);
  } else if constexpr (Kind == Loss::kRelativeL2Luminance) {
    return squared(luminance * luminance + kFloor);
  } else if constexpr (Kind == Loss::kL1) {
    return absolute(1);
  } else if constexpr (Kind == Loss::kRelativeL1) {
    return absolute(fabs(prediction) + kFloor);
  } else if constexpr (Kind == Loss::kMape) {
    return absolute(fabs(target) + kFloor);
  } else if constexpr (Kind == Loss::kSmape) {
    return absolute((fabs(prediction) + fabs(target)) / 2 + kFloor);
  } else if constexpr (Kind == Loss::kCrossEntropy) {
    return {-target / pdf * Math::log(prediction), -target / (pdf * prediction)};
  } else {
    const T weight = target * target / pdf;
    return {weight / prediction - weight / pdf, -weight / (prediction * prediction)};
  }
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
