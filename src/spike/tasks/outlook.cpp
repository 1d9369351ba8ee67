#include <algorithm>
#include <cmath>

#include "spike/tasks/rubicon.h"

namespace warpfuse::spike {
namespace {

/// The mean CaD of a layer that holds its goal firmly.
constexpr float kFullMaintenance = 0.2F;
constexpr float kLeastUnitActivity = 0.1F;
/// With less in all than this, an estimate shrinks toward 0.
constexpr float kLeastCodeActivity = 0.2F;

Estimate decoded(const PopulationCode& code, std::span<const float> activity) {
  if (activity.size() < 2) return {};
  const float extent = code.range.max - code.range.min;
  const float spacing = extent / static_cast<float>(activity.size() - 1);
  const auto centre = [&](size_t unit) { return code.range.min + spacing * static_cast<float>(unit); };

  float moment = 0;
  float mass = 0;
  for (size_t unit = 0; unit < activity.size(); ++unit) {
    if (activity[unit] < kLeastUnitActivity) continue;
    moment += centre(unit) * activity[unit];
    mass += activity[unit];
  }
  const float value = moment / std::max(mass, kLeastCodeActivity);

  const float clipped = std::clamp(value, code.range.min, code.range.max);
  const float share = (clipped - code.range.min) / extent;
  const float height = std::lerp(std::min(code.min_act, 1.F), 1.F, share);
  const float width = extent * std::lerp(code.width.min, std::max(code.width.min, code.width.max), share);
  const float peak = std::ranges::max(activity);
  float squares = 0;
  for (size_t unit = 0; unit < activity.size(); ++unit) {
    const float distance = (centre(unit) - (code.clips != 0 ? clipped : value)) / width;
    const float error = height * std::exp(-distance * distance) - (peak > 0 ? activity[unit] / peak : 0);
    squares += error * error;
  }
  return {value, std::sqrt(squares / static_cast<float>(activity.size()))};
}

}  // namespace

std::vector<Outlook> read_outlooks(Network& network) {
  const Model& model = network.model();
  std::vector<Outlook> outlooks(network.ndata());

  const int goal_layer = model.layer_index(kGoalLayer);
  const std::vector<float> means = network.pool_values(goal_layer, "CaDAvg");
  const size_t pools = 1 + model.layers[goal_layer].pools();
  for (size_t datum = 0; datum < outlooks.size(); ++datum) {
    outlooks[datum].maintenance = std::min(means[datum * pools] / kFullMaintenance, 1.F);
  }

  const auto decode_all = [&](std::string_view name, Estimate Outlook::*estimate) {
    const int layer = model.layer_index(name);
    const std::vector<float> activity = network.neuron_values(layer, "CaD");
    const size_t units = model.layers[layer].units();
    for (size_t datum = 0; datum < outlooks.size(); ++datum) {
      outlooks[datum].*estimate =
          decoded(model.layers[layer].params.code, std::span(activity).subspan(datum * units, units));
    }
  };
  decode_all(kGainLayer, &Outlook::gain);
  decode_all(kLossLayer, &Outlook::loss);
  return outlooks;
}

}  // namespace warpfuse::spike
