// Between a synapse's weight and its linear weight, for drawing and loading them. The engine's `contrast` is
// the same curve, but for whole tiles and with each device's own `powf`, which would make a seed's weights
// depend on the machine.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace warpfuse::spike {

/// The gain of nearly every pathway, which is worth doing without `pow`.
inline constexpr float kUsualSigmoidGain = 6;

/// Newton's method, from a third of the exponent. Unlike a math library, it gives the same bits everywhere.
inline float sixth_root(float x) {
  const float cube = std::sqrt(x);
  auto root = std::bit_cast<float>(std::bit_cast<uint32_t>(cube) / 3 + 0x2a5137a0);
  for (int step = 0; step < 3; ++step) root -= (root - cube / (root * root)) * (1.0F / 3);
  return root;
}

inline float weight_from_linear(float linear, float slow, float gain) {
  if (gain == 1 || linear <= 0 || linear >= 1) return 2 * slow * linear;
  const float odds = (1 - linear) / linear;
  const float cube = odds * odds * odds;
  const float power =
      gain == kUsualSigmoidGain ? cube * cube : static_cast<float>(std::pow(double{odds}, double{gain}));
  return 2 * slow / (1 + power);
}

inline float linear_from_weight(float weight, float slow, float gain) {
  constexpr float kLeastShare = 1e-30F;
  if (weight >= 2 * slow) return 1;
  const float share = weight / (2 * slow);
  if (share < kLeastShare) return 0;
  if (gain == 1) return share;
  const float odds = (1 - share) / share;
  return 1 / (1 + (gain == kUsualSigmoidGain ? sixth_root(odds)
                                             : static_cast<float>(std::pow(double{odds}, 1.0 / gain))));
}

}  // namespace warpfuse::spike
