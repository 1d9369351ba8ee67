// A latent in training. The network sees its value, which is drawn once for all the patches that read it.
// Each of those leaves gradients at its nodes. When the owner's turn comes they are all in, and the latent
// moves.
#pragma once

#include "texture/formulas/training.h"

namespace warpfuse::texture {

struct Drawn {
  float value;
  /// Of the value by the latent.
  float slope;
};

/// From -1/2 to 1/2. The mixing is Wellons's lowbias32.
WARPFUSE_INLINE float uniform_noise(uint32_t seed, uint32_t index) {
  uint32_t bits = seed + index;
  bits = (bits ^ bits >> 16) * 0x7feb352d;
  bits = (bits ^ bits >> 15) * 0x846ca68b;
  return static_cast<float>(static_cast<int32_t>(bits)) * 0x1p-32F;
}

template <class Math, bool IsSoft>
WARPFUSE_INLINE Drawn draw(float latent, const Quantiser& quantiser, const Rounding& rounding,
                           uint32_t index) {
  const float shift = quantiser.limit - floor(quantiser.limit);
  float y = clamp_magnitude(latent * quantiser.gain, quantiser.limit), slope = 1;
  const auto round_softly = [&] {
    const float boundary = floor(y + shift) + 0.5F - shift;
    const float side = Math::tanh(rounding.sharpness * (y - boundary));
    y = boundary + rounding.stretch * side;
    slope *= rounding.sharpness * rounding.stretch * (1 - side * side);
  };
  if constexpr (IsSoft) round_softly();
  y += quantiser.limit > 0 ? rounding.noise * uniform_noise(rounding.seed, index) : 0;
  if constexpr (IsSoft) round_softly();
  const bool is_dead = fabs(latent * quantiser.gain) < rounding.dead_zone;
  return {is_dead ? 0 : y * quantiser.step, is_dead ? 1 : slope};
}

/// A `dead_zone` sends so much more of a step toward 0.
WARPFUSE_INLINE int code_of(float latent, const Quantiser& quantiser, float dead_zone) {
  const float y = clamp_magnitude(latent * quantiser.gain, quantiser.limit);
  const bool has_zero = quantiser.limit == floor(quantiser.limit);
  const float magnitude = floor(fabs(y) + (0.5F - dead_zone));
  return y != y ? 0
                : static_cast<int>(has_zero ? copysign(magnitude, y)
                                            : floor(y));  // NOLINT(misc-redundant-expression)
}

WARPFUSE_INLINE float value_of(int code, const Quantiser& quantiser) {
  return (static_cast<float>(code) + (quantiser.limit - floor(quantiser.limit))) * quantiser.step;
}

/// The slope of a drawn value's bits, by steps.
WARPFUSE_INLINE float bit_slope(const Controls& controls, int feature, int cell_class, float value) {
  const float y = clamp_magnitude(value * controls.quantisers[feature].gain, kLargestCode);
  const int token = token_of(saturating_int(fabs(y)));
  return copysign(controls.slopes[controls.choices[feature][cell_class]][token], y);
}

struct LatentState {
  float latent;
  float first_moment;
  float second_moment;
  Drawn drawn;
};

/// As in Tallies.
struct Pressures {
  float coarseness = 0;
  float fineness = 0;

  WARPFUSE_INLINE void operator+=(Pressures other) {
    coarseness += other.coarseness;
    fineness += other.fineness;
  }
};

WARPFUSE_INLINE int64_t tally_of(float pressure) { return saturating_int(pressure * kTallyUnits); }

/// `gradient` is the sum of those at its nodes, and `bits` its bit_slope().
template <class Math, bool IsSoft>
WARPFUSE_INLINE Pressures update(LatentState& state, float gradient, float bits, const Quantiser& quantiser,
                                 const Step& step, uint32_t index) {
  const auto [value, slope] = state.drawn;
  const float by_step = fabs(gradient) < 1e30F ? gradient * step.gradient_scale * quantiser.step : 0;
  const float y = state.latent * quantiser.gain, inside = clamp_magnitude(y, quantiser.limit);
  // In the dead zone the pull of the bits fades toward 0, so that a latent can rest there.
  const bool is_dead = fabs(y) < step.rounding.dead_zone;
  bits = is_dead ? fabs(bits) * y / step.rounding.dead_zone : bits;
  const Pressures pressures = {
      is_dead ? 0 : by_step * (value * quantiser.gain - slope * inside),
      is_dead ? 0 : (step.price * bits - (y != inside ? by_step : 0)) * slope * inside};

  step.latent_rule.update(step.latent_rate * quantiser.step, {}, (by_step + step.price * bits) * slope,
                          state.latent, state.first_moment, state.second_moment);
  // It may rest beyond the limit, where the noise in its gradient does not bring it back at once.
  state.latent = clamp_magnitude(state.latent, (quantiser.limit + 0.5F) * quantiser.step);
  state.drawn = draw<Math, IsSoft>(state.latent, quantiser, step.rounding, index);
  return pressures;
}

/// Where a patch leaves the gradients of a node's inputs.
WARPFUSE_INLINE int64_t first_gradient(Shape shape, int patch, int node_x, int node_y) {
  return (int64_t{patch} * kPatchNodes + node_y * kNodesAcross + node_x) * shape.inputs();
}

/// Calls `visit(first_gradient)` for each node that a fine cell is. `behind` is as in Patch.
template <class Visit>
WARPFUSE_INLINE void for_each_node_of(Shape shape, const int (&behind)[kCorners], int x, int y,
                                      Visit&& visit) {
  WARPFUSE_UNROLL
  for (int corner = 0; corner < kCorners; ++corner) {
    const int node_x = x + corner % 2 * kBlocksAcross, node_y = y + corner / 2 * kBlocksAcross;
    if (node_x < kNodesAcross && node_y < kNodesAcross)
      visit(first_gradient(shape, behind[corner], node_x, node_y));
  }
}

/// What a patch gives to a feature of the coarse cell at its corner.
template <class Number>
WARPFUSE_INLINE float corner_gradient(Shape shape, const Number* gradients, int patch, int corner,
                                      int feature) {
  float sum = 0;
  WARPFUSE_UNROLL
  for (int i = 0; i < kPatchBlocks; ++i) {
    const int x = i % kBlocksAcross + corner % 2, y = i / kBlocksAcross + corner / 2;
    sum += corner_share(corner, x, y) * gradients[first_gradient(shape, patch, x, y) + feature];
  }
  return sum;
}

/// A gradient that overflowed counts as 0.
WARPFUSE_INLINE void update_param(float& param, float& first_moment, float& second_moment, float gradient,
                                  bool is_tap, const Step& step) {
  step.network_rule.update(is_tap ? step.tap_rate : step.weight_rate, {},
                           fabs(gradient) < 1e15F ? gradient : 0, param, first_moment, second_moment);
}

}  // namespace warpfuse::texture
