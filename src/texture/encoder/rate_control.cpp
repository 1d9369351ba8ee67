#include "texture/encoder/rate_control.h"

#include <algorithm>
#include <cmath>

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
  // The network can undo a change of gain, and any faster the two would chase each other.
  constexpr double kGainRate = 0.015;
  const double coarseness = round.coarseness[feature];
  const double imbalance = (coarseness - fineness) / (std::fabs(coarseness) + std::fabs(fineness) + kInertia);
  scale_gain(feature, std::exp(kGainRate * round.pace * imbalance));
}

}  // namespace warpfuse::texture
