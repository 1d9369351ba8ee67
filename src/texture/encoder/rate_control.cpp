#include "texture/encoder/rate_control.h"

#include <algorithm>
#include <cmath>

#include "texture/encoder/knob.h"

namespace warpfuse::texture {

void RateControl::scale_gain(int feature, double factor) {
  // Values are 16-bit floats, and so are the taps that the steps end up in.
  constexpr double kLeastGain = 1.0 / 16, kMostGain = 4096;
  Quantiser& own = controls_->quantisers[feature];
  own.gain = static_cast<float>(std::clamp(own.gain * factor, kLeastGain, kMostGain));
  own.step = 1 / own.gain;
}

void RateControl::balance_gain(int feature, const Round& round, double fineness) {
  // The cost of a few bits, which keeps a feature that has almost none from wandering.
  constexpr double kInertia = 1;
  const double coarseness = round.coarseness[feature];
  const double imbalance = (coarseness - fineness) / (std::fabs(coarseness) + std::fabs(fineness) + kInertia);
  scale_gain(feature, std::exp(knob("GLR", 0.015) * std::min(1.0, round.length) * imbalance));
}

}  // namespace warpfuse::texture
