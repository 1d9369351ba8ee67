// Variables by name.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "spike/engine/network_state.h"
#include "spike/engine/variable_names.h"
#include "spike/model/names.h"

namespace warpfuse::spike {
namespace {

using Names = std::vector<NamedWord>;

std::vector<std::string> names_of(const Names& own, const Names& shared) {
  std::vector<std::string> names;
  for (const Names* variables : {&own, &shared}) {
    for (const NamedWord& variable : *variables) names.push_back(variable.name);
  }
  return names;
}

[[noreturn]] void refuse_variable(const char* kind, std::string_view name,
                                  const std::vector<std::string>& known) {
  throw ConfigError(fmt::format("there is no {} variable {}; the nearest is {}", kind, in_quotes(name),
                                nearest_of(name, known)));
}

struct FoundWord {
  int word;
  /// Among the data.
  bool is_shared;
};

FoundWord word_named(const char* kind, std::string_view name, const Names& own, const Names& shared) {
  for (const Names* variables : {&own, &shared}) {
    const auto found = std::ranges::find(*variables, name, &NamedWord::name);
    if (found != variables->end()) return {found->word, variables == &shared};
  }
  refuse_variable(kind, name, names_of(own, shared));
}

/// One float of each of `count` structs.
template <class T>
Collection member_of(const T* first, int word, int count, int64_t datum_stride) {
  constexpr int kFloats = sizeof(T) / sizeof(float);
  return {reinterpret_cast<const float*>(first) + word, datum_stride * kFloats, count, 1, kFloats};
}

}  // namespace

std::span<const float> Network::State::fetch(Collection collection) {
  const int64_t size = kFaultWords + int64_t{options.ndata} * collection.count;
  if (outbox_size < size) outbox = backend->allocate_outbox(size), outbox_size = size;
  collection.to = outbox.get();
  backend->run(std::array{Step::kCollect}, {.collection = collection});
  stream.synchronize();
  return {outbox.get() + kFaultWords, outbox.get() + size};
}

void Network::State::fetch_modulators() {
  constexpr int kFloats = sizeof(Modulators) / sizeof(float);
  const std::span values =
      fetch({reinterpret_cast<const float*>(storage.modulators.data()), kFloats, kFloats, kFloats, 0});
  device_modulators.resize(options.ndata);
  std::ranges::copy(std::as_bytes(values), std::as_writable_bytes(std::span(device_modulators)).begin());
  modulators = device_modulators;
}

std::vector<float> Network::State::collect(const Collection& collection) {
  const std::span values = fetch(collection);
  Faults faults{};
  std::memcpy(&faults, outbox.get(), sizeof(faults));
  has_reported_fault = faults.diverged_path != 0 || faults.overflowed_layer != 0;
  if (faults.diverged_path != 0) {
    const Path& path = model.paths[faults.diverged_path - 1];
    throw DivergenceError(
        fmt::format("a weight from {} to {} has left the range from 0 to {}; lower Learn.LRate.Base",
                    model.layers[path.sender].name, model.layers[path.receiver].name, kMaxWeight));
  }
  if (faults.overflowed_layer != 0) {
    throw OverflowError(
        fmt::format("a neuron of layer {} got a conductance of {} or more in one cycle, which overflows its "
                    "integer sums; lower its input or the PathScale.Abs of its pathways",
                    model.layers[faults.overflowed_layer - 1].name, kMaxConductance));
  }
  return {values.begin(), values.end()};
}

void Network::synchronize() { state_->collect({}); }

std::vector<std::string> Network::neuron_variables() { return names_of(neuron_words(), unit_mean_words()); }
std::vector<std::string> Network::pool_variables() { return names_of(pool_words(), layer_mean_words()); }
std::vector<std::string> Network::synapse_variables() { return {"Wt", "SWt", "LWt", "DWt", "DSWt", "Tr"}; }

std::vector<float> Network::neuron_values(int layer, std::string_view variable) {
  State& s = *state_;
  s.check_layer("neuron_values", layer);
  const auto [word, is_shared] = word_named("neuron", variable, neuron_words(), unit_mean_words());
  if (s.has_inputs) s.send_changes();
  const LayerPlan& plan = s.layout.layers[layer];
  const View& view = s.storage.view();
  std::vector<float> values = s.collect(
      is_shared ? member_of(view.unit_means + plan.first_tile * kLanes, word, plan.tiles * kLanes, 0)
                : Collection{view.neuron({0, plan.first_tile, 0}) + word * kLanes,
                             int64_t{view.tiles} * kTileFloats, plan.tiles * kLanes, kLanes, kTileFloats});
  const int64_t pools = int64_t{ndata()} * std::max(plan.pools, 1),
                padded = round_up(plan.pool_units, kLanes);
  for (int64_t pool = 1; pool < pools; ++pool)
    std::memmove(&values[pool * plan.pool_units], &values[pool * padded], plan.pool_units * sizeof(float));
  values.resize(pools * plan.pool_units);
  return values;
}

std::vector<float> Network::pool_values(int layer, std::string_view variable) {
  State& s = *state_;
  s.check_layer("pool_values", layer);
  const auto [word, is_shared] = word_named("pool", variable, pool_words(), layer_mean_words());
  if (s.has_inputs) s.send_changes();
  const LayerPlan& plan = s.layout.layers[layer];
  const View& view = s.storage.view();
  if (!is_shared)
    return s.collect(member_of(view.pool_states + plan.first_pool, word, 1 + plan.pools, view.pools));
  const float value = s.collect(member_of(view.layer_means + layer, word, 1, 0)).front();
  std::vector<float> values(int64_t{ndata()} * (1 + plan.pools), value);
  return values;
}

std::vector<float> Network::synapse_values(int path, std::string_view variable) {
  const Storage& storage = state_->storage;
  if (path < 0 || path >= std::ssize(model().paths))
    throw ConfigError(
        fmt::format("Network::synapse_values: there is no pathway {} among {}", path, model().paths.size()));
  synchronize();
  if (variable == "Wt") return storage.synapse_values(path, storage.synapse_weights);
  if (variable == "SWt") return storage.synapse_values(path, storage.slow_weights);
  if (variable == "LWt") return storage.synapse_values(path, storage.linear_weights);
  if (variable == "DWt") return storage.synapse_values(path, storage.changes);
  if (variable == "DSWt") return storage.synapse_values(path, storage.slow_changes);
  if (variable != "Tr") refuse_variable("synapse", variable, synapse_variables());
  if (state_->layout.paths[path].traces == 0 && !state_->options.keeps_traces)
    throw ConfigError(
        "this pathway's learning needs no trace, so Tr is only kept by a network with keeps_traces");
  return storage.trace_sums(path);
}

Weights Network::weights() {
  synchronize();
  return state_->storage.weights();
}

}  // namespace warpfuse::spike
