#include <fmt/core.h>

#include <numeric>
#include <optional>

#include "spike/equations/homeostasis.h"
#include "spike/model/check.h"
#include "spike/model/connections.h"
#include "spike/model/initial_weights.h"
#include "spike/model/names.h"
#include "spike/model/saved_layers.h"
#include "spike/model/sigmoid.h"
#include "spike/model/weight_fields.h"

namespace warpfuse::spike {
namespace {

/// Enough for a file that was saved again with 17 digits and a deep indent on every number.
int64_t most_bytes_for(const Model& model) {
  constexpr int64_t kSpareBytes = 16 << 20;
  constexpr int64_t kSynapseBytes = 192;
  constexpr int64_t kUnitBytes = 512;
  int64_t units = count_neurons(model);
  for (const Path& path : model.paths) units += model.layers[path.receiver].units();
  return kSpareBytes + kSynapseBytes * count_synapses(model) + kUnitBytes * units;
}

/// Each unit's activity as a share of its pool's mean, and how far that is from its target.
void derive_activity_shares(const Layer& layer, LayerWeights& w) {
  const int size = layer.units() / std::max(layer.pools(), 1);
  for (int first = 0; first < layer.units(); first += size) {
    const auto pool = w.mean_activity.begin() + first;
    const float mean = std::accumulate(pool, pool + size, 0.0F) / static_cast<float>(size);
    for (int unit = first; mean >= kLeastActivity && unit < first + size; ++unit) {
      w.activity_share[unit] = w.mean_activity[unit] / mean;
      w.share_error[unit] = w.activity_share[unit] - w.target_share[unit];
    }
  }
}

/// Puts a file's layers and pathways in the model's order. Throws ShapeError where the two differ.
class WeightsMatcher {
 public:
  WeightsMatcher(const Model& model, uint64_t seed) : model_(model), seed_(seed) {
    weights_.layers.resize(model.layers.size());
    weights_.paths.resize(model.paths.size());
  }

  void add(SavedLayer& saved) {
    const int index = index_of(saved.name);
    const Layer& layer = model_.layers[index];
    LayerWeights& w = weights_.layers[index];
    if (!w.target_share.empty()) throw ShapeError(described(layer) + " is in the file twice");
    w = initial_layer_weights(model_, index, seed_);
    for (const auto& field : kLayerFields) {
      if (const auto found = saved.values.find(field.name); found != saved.values.end())
        w.*field.member = found->second;
    }
    for (const auto& field : kUnitFields) {
      const auto found = saved.unit_values.find(field.name);
      if (found == saved.unit_values.end()) continue;
      if (std::ssize(found->second) != layer.units()) {
        throw ShapeError(fmt::format("{} has {} units in the file, but {} in the model", described(layer),
                                     found->second.size(), layer.units()));
      }
      w.*field.member = std::move(found->second);
    }
    derive_activity_shares(layer, w);
    for (SavedPath& path : saved.paths) add_path(index, path);
  }

  Weights finish() && {
    for (size_t i = 0; i < model_.layers.size(); ++i)
      if (weights_.layers[i].target_share.empty())
        throw ShapeError(described(model_.layers[i]) + " is not in the file");
    std::optional<Weights> drawn;
    for (size_t i = 0; i < model_.paths.size(); ++i) {
      PathWeights& w = weights_.paths[i];
      if (w.first_synapses.empty())
        throw ShapeError(described(model_, model_.paths[i]) + " is not in the file");
      if (w.slow_weights.empty() && !w.weights.empty()) {
        if (!drawn) drawn = initial_weights(model_, seed_);
        w.slow_weights = std::move(drawn->paths[i].slow_weights);
      }
      w.linear_weights.resize(std::min(w.weights.size(), w.slow_weights.size()));
      const float gain = model_.paths[i].params.slow.sigmoid_gain;
      for (size_t j = 0; j < w.linear_weights.size(); ++j)
        w.linear_weights[j] = linear_from_weight(w.weights[j], w.slow_weights[j], gain);
    }
    check(model_, weights_);
    return std::move(weights_);
  }

 private:
  int index_of(const std::string& name) const {
    try {
      return model_.layer_index(name);
    } catch (const ConfigError& error) {
      throw ShapeError(fmt::format("in the model, {}", error.what()));
    }
  }

  /// Several between the same two layers come in the model's order.
  void add_path(int receiver, SavedPath& saved) {
    for (size_t i = 0; i < model_.paths.size(); ++i) {
      const Path& path = model_.paths[i];
      if (path.receiver != receiver || !equal_in_any_case(model_.layers[path.sender].name, saved.sender) ||
          !weights_.paths[i].first_synapses.empty())
        continue;
      weights_.paths[i] = std::move(saved.weights);
      return;
    }
    throw ShapeError(fmt::format("the file has a pathway {} to {} that the model lacks",
                                 in_quotes(saved.sender), in_quotes(model_.layers[receiver].name)));
  }

  const Model& model_;
  uint64_t seed_;
  Weights weights_;
};

}  // namespace

Weights read_weights(const std::filesystem::path& path, const Model& model, uint64_t seed) {
  check(model);
  try {
    WeightsMatcher matcher(model, seed);
    read_saved_layers(path, most_bytes_for(model), [&](SavedLayer& saved) { matcher.add(saved); });
    return std::move(matcher).finish();
  } catch (const ShapeError& error) {
    throw ShapeError(fmt::format("'{}' does not fit the model {}: {}", path.string(), in_quotes(model.name),
                                 error.what()));
  }
}

}  // namespace warpfuse::spike
