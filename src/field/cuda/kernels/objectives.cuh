// What a backward pass starts from. `term(prediction, given, pdf, luminance)` is one output's share of the
// objective and of its gradient, before the head's DeltaUnit.
#pragma once

#include "field/formulas/loss.h"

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

}  // namespace warpfuse::field
