#include "spike/model/initial_weights.h"

#include <numeric>

#include "spike/model/check.h"
#include "spike/model/connections.h"
#include "spike/model/random.h"
#include "spike/model/sigmoid.h"

namespace warpfuse::spike {
namespace {

/// Evenly spaced over the range within each pool, or within the layer, and shuffled there.
std::vector<float> draw_target_shares(const Layer& layer, PortableRandom& random) {
  const TargetActivityParams& p = layer.params.target_activity;
  const bool is_by_pool = layer.params.pool_inhibition.is_on && p.is_by_pool;
  const size_t size = is_by_pool ? layer.units() / layer.pools() : layer.units();
  const float step = size > 1 ? (p.range.max - p.range.min) / static_cast<float>(size - 1) : 0;
  std::vector<float> shares(layer.units());
  for (size_t unit = 0; unit < shares.size(); ++unit)
    shares[unit] = p.range.min + step * static_cast<float>(unit % size);
  for (size_t first = 0; p.permutes && first < shares.size(); first += size)
    random.shuffle(std::span(shares).subspan(first, size), size);
  return shares;
}

/// Moves one receiver's slow weights so that their mean is the pathway's. Those at the limit in the way do
/// not count among the weights that share the sum.
void center_slow_weights(const PathParams& p, std::span<float> slow_weights) {
  const Range range = p.slow.range;
  const float sum = std::accumulate(slow_weights.begin(), slow_weights.end(), 0.0F);
  const bool must_rise = sum < p.initial.mean * static_cast<float>(slow_weights.size());
  const int64_t free = std::ranges::count_if(
      slow_weights, [&](float slow) { return must_rise ? slow < range.max : slow > range.min; });
  const float shift = p.initial.mean - sum / static_cast<float>(free > 0 ? free : std::ssize(slow_weights));
  for (float& slow : slow_weights) slow = std::clamp(slow + shift, range.min, range.max);
}

PathWeights draw_path(const Model& model, const Path& path, PortableRandom random) {
  constexpr float kNeutralSlowWeight = 0.5F;
  const PathParams p = path.params;
  const bool centers = p.slow.adapts && !is_taught(model.layers[path.receiver].params.type);
  PathWeights drawn = connect(model, path);
  for (auto* values : {&drawn.weights, &drawn.slow_weights, &drawn.linear_weights})
    values->resize(drawn.senders.size());

  for (size_t receiver = 0; receiver + 1 < drawn.first_synapses.size(); ++receiver) {
    const int64_t first = drawn.first_synapses[receiver];
    const size_t count = drawn.first_synapses[receiver + 1] - first;
    const std::span weights = std::span(drawn.weights).subspan(first, count);
    const std::span slow = std::span(drawn.slow_weights).subspan(first, count);
    const std::span linear = std::span(drawn.linear_weights).subspan(first, count);
    for (size_t i = 0; i < count; ++i) {
      const float deviation = p.initial.spread * 2 * (random.uniform() - 0.5F);
      weights[i] = std::max(p.initial.mean + deviation, 0.0F);
      slow[i] = p.initial.slow_share == 0 ? kNeutralSlowWeight
                                          : std::clamp(p.initial.mean + p.initial.slow_share * deviation,
                                                       p.slow.range.min, p.slow.range.max);
    }
    for (size_t i = 0; i < count; ++i)
      linear[i] = linear_from_weight(weights[i], slow[i], p.slow.sigmoid_gain);
    if (!centers || count < 2) continue;
    center_slow_weights(p, slow);
    for (size_t i = 0; i < count; ++i)
      weights[i] = weight_from_linear(linear[i], slow[i], p.slow.sigmoid_gain);
  }
  return drawn;
}

/// Gives each synapse of `back` the values of the one that runs the other way in `forth`, which may be
/// itself.
void mirror_weights(const PathWeights& forth, PathWeights& back) {
  std::vector<int64_t> next = back.first_synapses;
  for (int32_t receiver = 0; receiver + 1 < std::ssize(forth.first_synapses); ++receiver) {
    for (int64_t i = forth.first_synapses[receiver]; i < forth.first_synapses[receiver + 1]; ++i) {
      const int64_t end = back.first_synapses[forth.senders[i] + 1];
      int64_t& j = next[forth.senders[i]];
      while (j < end && back.senders[j] < receiver) ++j;
      if (j == end || back.senders[j] != receiver) continue;
      back.weights[j] = forth.weights[i];
      back.slow_weights[j] = forth.slow_weights[i];
      back.linear_weights[j] = forth.linear_weights[i];
    }
  }
}

void make_symmetric(const Model& model, Weights& weights) {
  for (size_t i = 0; i < model.paths.size(); ++i) {
    const Path& forth = model.paths[i];
    if (!forth.params.initial.is_symmetric || forth.receiver < forth.sender) continue;
    const auto back = std::ranges::find_if(model.paths, [&](const Path& path) {
      return path.sender == forth.receiver && path.receiver == forth.sender;
    });
    if (back != model.paths.end() && back->params.initial.is_symmetric)
      mirror_weights(weights.paths[i], weights.paths[back - model.paths.begin()]);
  }
}

}  // namespace

LayerWeights initial_layer_weights(const Model& model, int layer, uint64_t seed) {
  const LayerParams& p = model.layers[layer].params;
  PortableRandom random(seed, layer);
  LayerWeights drawn = {.mean_minus_activity = p.activity.nominal, .mean_plus_activity = p.activity.nominal};
  drawn.activity_share = drawn.target_share = draw_target_shares(model.layers[layer], random);
  drawn.target_change = drawn.share_error = std::vector<float>(drawn.target_share.size());
  const auto around = [&](float mean, float deviation) {
    return deviation > 0 ? std::max(mean + deviation * random.normal(), 0.0F) : mean;
  };
  for (const float share : drawn.target_share) {
    drawn.mean_activity.push_back(p.activity.nominal * share);
    drawn.ge_base.push_back(around(p.initial.ge_base, p.initial.ge_deviation));
    drawn.gi_base.push_back(p.target_activity.gi_base > 0
                                ? p.target_activity.gi_base * (p.target_activity.range.max - share)
                                : around(p.initial.gi_base, p.initial.gi_deviation));
  }
  return drawn;
}

Weights initial_weights(const Model& model, uint64_t seed) {
  check(model);
  Weights weights;
  for (int layer = 0; layer < std::ssize(model.layers); ++layer)
    weights.layers.push_back(initial_layer_weights(model, layer, seed));
  for (const Path& path : model.paths)
    weights.paths.push_back(draw_path(model, path, PortableRandom(seed, kMaxLayers + weights.paths.size())));
  make_symmetric(model, weights);
  return weights;
}

}  // namespace warpfuse::spike
