// What a backward pass starts from. `term(prediction, given, pdf, luminance)` is one output's share of the
// objective and of its gradient, before the head's DeltaUnit.
#pragma once

#include "field/formulas/loss.h"
#include "linalg/cuda/half.cuh"

namespace warpfuse::field {

/// Deltas are each sample's own gradient. The division by the batch size waits until they are summed in fp32,
/// so they need no loss scale to stay within fp16's range, whatever the batch.
template <Loss Kind, bool HasPdf>
struct LossObjective {
  static constexpr bool kIsLoss = true;
  static constexpr bool kHasPdf = HasPdf;
  static constexpr bool kHasLuminance = Kind == Loss::kRelativeL2Luminance;

  static WARPFUSE_INLINE LossTerm<float> term(float prediction, float target, float pdf, float luminance) {
    return loss_term<Kind>(prediction, target, pdf, luminance);
  }
};

/// The caller supplies the outputs' gradients in place of targets.
struct GivenGradient {
  static constexpr bool kIsLoss = false;
  static constexpr bool kHasPdf = false;
  static constexpr bool kHasLuminance = false;

  static WARPFUSE_INLINE LossTerm<float> term(float, float gradient, float, float) { return {0, gradient}; }
};

/// For an output's delta that is to have 16 bits. In fp16, a loss leaves the layers below a factor of 8
/// before they saturate. RelativeL2 gets there with a target above 41 while the prediction is still near 0,
/// and the clip then keeps the direction. A given gradient that is not finite stays so, since no loss reports
/// it.
template <class Objective>
WARPFUSE_INLINE float within_range(float delta) {
  if constexpr (!Objective::kIsLoss) return linalg::saturated_if_finite(delta);
  return linalg::kHalfIsBfloat16 ? delta : fminf(fmaxf(delta, -8192), 8192);
}

}  // namespace warpfuse::field
