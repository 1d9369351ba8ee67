#include "spike/tasks/layers.h"

#include <cmath>
#include <numeric>

namespace warpfuse::spike {

PhaseActivity::PhaseActivity(Network& network, int layer)
    : units_(network.model().layers[layer].units()),
      threshold_(network.model().layers[layer].params.clamp.error_threshold),
      minus_(network.neuron_values(layer, "ActM")),
      plus_(network.neuron_values(layer, "ActP")) {}

int PhaseActivity::wrong_units(int datum, std::span<const float> targets) const {
  const std::span<const float> answers = minus(datum);
  int wrong = 0;
  for (int unit = 0; unit < units_; ++unit) {
    wrong += targets[unit] >= 0 && (answers[unit] > threshold_) != (targets[unit] > threshold_) ? 1 : 0;
  }
  return wrong;
}

double PhaseActivity::difference(int datum) const {
  const std::span<const float> before = minus(datum);
  const std::span<const float> after = plus(datum);
  const double mean_before = std::accumulate(before.begin(), before.end(), 0.0) / units_;
  const double mean_after = std::accumulate(after.begin(), after.end(), 0.0) / units_;
  double covariance = 0;
  double variance_before = 0;
  double variance_after = 0;
  for (int unit = 0; unit < units_; ++unit) {
    const double x = before[unit] - mean_before;
    const double y = after[unit] - mean_after;
    covariance += x * y;
    variance_before += x * x;
    variance_after += y * y;
  }
  const double scale = std::sqrt(variance_before * variance_after);
  return scale > 0 ? 1 - covariance / scale : 1;
}

}  // namespace warpfuse::spike
