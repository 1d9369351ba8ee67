// What the host and a back end tell each other during training, and the error that it lessens.
#pragma once

#include "field/formulas/adam.h"
#include "texture/formulas/tokens.h"

namespace warpfuse::texture {

/// A texel's channel is given as one of these levels, which span the channel's range.
inline constexpr int kTopTarget = 65534;
inline constexpr int kIgnoredTarget = 65535;

struct TargetScale {
  float base = 0;
  float unit = 0;

  WARPFUSE_INLINE float output_for(int target) const { return base + unit * static_cast<float>(target); }

  /// The decoder clamps, so going beyond the end of the range is no error for a target that is there.
  WARPFUSE_INLINE float error(float output, int target) const {
    const float excess = output - output_for(target);
    const int harmless = excess < 0 ? 0 : kTopTarget;
    return target == kIgnoredTarget || target == harmless ? 0 : excess;
  }
};

/// All patches take their turns in one scattered order, again and again.
struct Batch {
  int first;
  int count;
  /// Has no factor in common with the number of patches.
  int stride;

  WARPFUSE_INLINE int patch(int i, int patches) const {
    const uint64_t turn = first + i;
    return static_cast<int>(turn * stride % patches);
  }
};

/// What stands in for rounding, so that it has a slope: soft rounding (Agustsson and Theis, 2020), noise, and
/// soft rounding again (Kim et al., 2024).
struct Rounding {
  /// 0 leaves only the noise.
  float sharpness = 0;
  /// 1 / (2 tanh(sharpness / 2)).
  float stretch = 0;
  /// In steps of the quantiser.
  float noise = 1;
  /// A latent within so many steps of 0 has the value 0. At a variable rate most rest there, and rounding
  /// does them none of the harm that noise would.
  float dead_zone = 0;
  uint32_t seed = 0;
};

struct Step {
  Batch batch;
  Rounding rounding;
  field::optim::AdamRule latent_rule;
  field::optim::AdamRule network_rule;
  /// With Adam's corrections. Latents move in steps of their quantisers, or if this is 0 not at all.
  float latent_rate;
  float weight_rate;
  float tap_rate;
  /// Multiplies the errors, to suit 16-bit floats.
  float error_scale;
  /// Multiplies the latents' gradients in turn, which then are those of the cost.
  float gradient_scale;
  /// The cost of a bit.
  float price;
  /// Otherwise the tallies of coarseness and fineness stay as they are.
  bool tallies_pressures;
};

struct Quantiser {
  /// Steps in a unit of the latent, and its inverse.
  float gain = 1;
  float step = 1;
  /// In steps. Where it is not whole, neither are the values that it rounds to.
  float limit = 0;
};

/// What the host revises between rounds of steps. Costs are in bits.
struct Controls {
  Quantiser quantisers[kMaxInputs];
  unsigned char choices[kMaxInputs][kMaxClasses];
  /// Of a class after another, in a cell whose codes are all 0.
  float class_costs[kGrids][kClassContexts][kMaxClasses];
  /// Beyond that of a 0.
  float token_costs[kTokenDistributions][kTokens];
  /// Of one step further out.
  float slopes[kTokenDistributions][kTokens];
};

/// What rounding would give now, with each cell in its cheapest class. Tokens of 0 are not counted.
struct Census {
  uint32_t classes[kGrids][kClassContexts][kMaxClasses];
  uint32_t tokens[kMaxInputs][kMaxClasses][kTokens];
};

/// Whole numbers add up to the same in any order.
inline constexpr float kTallyUnits = 1 << 20;

/// Sums over all steps so far.
struct Tallies {
  /// Of mip 0's outputs.
  double squared_errors[kOutputs];
  /// What a feature's steps cost, and what it would cost to make them finer, in kTallyUnits for each unit of
  /// the logarithm of its gain.
  int64_t coarseness[kMaxInputs];
  int64_t fineness[kMaxInputs];
};

}  // namespace warpfuse::texture
