#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "spike/model/check.h"
#include "spike/model/connections.h"
#include "spike/model/weight_fields.h"

namespace warpfuse::spike {
namespace {

constexpr float kLargestFloat = std::numeric_limits<float>::max();

void check_values(const std::string& owner, std::string_view name, std::span<const float> values,
                  int64_t count, Range range) {
  if (std::ssize(values) != count)
    throw ShapeError(fmt::format("{}: the weights have {} of {}, but the model needs {}", owner,
                                 values.size(), name, count));
  const auto bad =
      std::ranges::find_if(values, [&](float value) { return !(value >= range.min && value <= range.max); });
  if (bad == values.end()) return;
  throw ShapeError(
      fmt::format("{}: {} number {} is {}, but must be {}", owner, name, bad - values.begin(), *bad,
                  range.max < kLargestFloat ? fmt::format("from {} to {}", range.min, range.max) : "finite"));
}

void check_layer_weights(const Layer& layer, const LayerWeights& w) {
  const std::string owner = described(layer);
  const Range finite = {-kLargestFloat, kLargestFloat};
  for (const auto& field : kUnitFields)
    check_values(owner, field.name, w.*field.member, layer.units(), finite);
  for (const auto& field : kLayerFields) check_values(owner, field.name, {&(w.*field.member), 1}, 1, finite);
}

std::span<const int32_t> senders_of(const PathWeights& w, int receiver) {
  return std::span(w.senders).subspan(w.first_synapses[receiver],
                                      w.first_synapses[receiver + 1] - w.first_synapses[receiver]);
}

void check_connections(const Model& model, const Path& path, const PathWeights& w) {
  const std::string owner = described(model, path);
  const int receivers = model.layers[path.receiver].units();
  const int64_t synapses = count_synapses(model, path);
  if (std::ssize(w.first_synapses) != receivers + 1 || std::ssize(w.senders) != synapses) {
    throw ShapeError(fmt::format(
        "{}: the weights have {} receivers and {} synapses, but the model has {} and {}", owner,
        std::max<int64_t>(std::ssize(w.first_synapses) - 1, 0), w.senders.size(), receivers, synapses));
  }
  if (w.first_synapses.front() != 0 || w.first_synapses.back() != synapses ||
      !std::ranges::is_sorted(w.first_synapses))
    throw ShapeError(
        fmt::format("{}: the receivers' first synapses must ascend from 0 to {}", owner, synapses));

  // Another program draws other random connections, and they are as good as ours.
  const bool is_random = path.pattern.kind == ConnectionPattern::Kind::kUniformRandom;
  const PathWeights expected = is_random ? PathWeights() : connect(model, path);
  for (int receiver = 0; receiver < receivers; ++receiver) {
    const std::span<const int32_t> senders = senders_of(w, receiver);
    const bool fits = is_random ? are_ascending_units(senders, model.layers[path.sender])
                                : std::ranges::equal(senders, senders_of(expected, receiver));
    if (!fits)
      throw ShapeError(
          fmt::format("{}: the senders of receiver {} do not fit the model's pattern", owner, receiver));
  }
}

}  // namespace

void check(const Model& model, const Weights& weights) {
  check_structure(model);
  if (weights.layers.size() != model.layers.size() || weights.paths.size() != model.paths.size()) {
    throw ShapeError(fmt::format("the weights have {} layers and {} pathways, but the model has {} and {}",
                                 weights.layers.size(), weights.paths.size(), model.layers.size(),
                                 model.paths.size()));
  }
  for (size_t i = 0; i < model.layers.size(); ++i) check_layer_weights(model.layers[i], weights.layers[i]);
  for (size_t i = 0; i < model.paths.size(); ++i) {
    const PathWeights& w = weights.paths[i];
    const std::string owner = described(model, model.paths[i]);
    check_connections(model, model.paths[i], w);
    check_values(owner, "Wt", w.weights, std::ssize(w.senders), {0, kMaxWeight});
    check_values(owner, "SWt", w.slow_weights, std::ssize(w.senders), {0, kMaxWeight / 2});
    // It can pass 1 in BLA pathways, and by synaptic scaling.
    check_values(owner, "LWt", w.linear_weights, std::ssize(w.senders), {0, kMaxWeight});
  }
}

}  // namespace warpfuse::spike
