// Variables by name.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/edit_distance.h"
#include "spike/engine/network_state.h"
#include "spike/engine/variable_names.h"

namespace warpfuse::spike {
namespace {

std::vector<std::string> names_of(const std::vector<NamedWord>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const NamedWord& variable : variables) names.push_back(variable.name);
  return names;
}

[[noreturn]] void refuse_variable(const char* kind, std::string_view name,
                                  const std::vector<std::string>& known) {
  throw ConfigError(fmt::format(
      "there is no {} variable '{}'; the nearest is {}", kind, name,
      std::ranges::min(known, {}, [&](const std::string& each) { return edit_distance(name, each); })));
}

int word_named(const char* kind, std::string_view name, const std::vector<NamedWord>& variables) {
  const auto found = std::ranges::find(variables, name, &NamedWord::name);
  if (found == variables.end()) refuse_variable(kind, name, names_of(variables));
  return found->word;
}

}  // namespace

std::vector<float> Network::State::collect(Collection collection) {
  const int64_t size = kFaultWords + int64_t{options.ndata} * collection.count;
  if (outbox.size() < size) outbox = Buffer<float>(stream.device(), size, "values to read");
  collection.to = outbox.data();
  backend->run(std::array{Step::kCollect}, {.collection = collection});
  std::vector<float> values(size);
  outbox.download(stream, values);

  Faults faults{};
  std::memcpy(&faults, values.data(), sizeof(faults));
  if (faults.diverged_path != 0) {
    const Path& path = model.paths[faults.diverged_path - 1];
    throw DivergenceError(
        fmt::format("a weight from {} to {} has left the range from 0 to {}; lower Learn.LRate.Base",
                    model.layers[path.sender].name, model.layers[path.receiver].name, kMaxWeight));
  }
  if (faults.overflowed_layer != 0) {
    throw OverflowError(
        fmt::format("a neuron of layer {} got a conductance of {} or more in one cycle, which overflows its "
                    "integer sums; lower its "
                    "input or the PathScale.Abs of its pathways",
                    model.layers[faults.overflowed_layer - 1].name, kMaxConductance));
  }
  values.erase(values.begin(), values.begin() + kFaultWords);
  return values;
}

void Network::synchronize() { state_->collect({}); }

std::vector<std::string> Network::neuron_variables() { return names_of(neuron_words()); }
std::vector<std::string> Network::pool_variables() { return names_of(pool_words()); }
std::vector<std::string> Network::synapse_variables() { return {"Wt", "SWt", "LWt", "DWt", "DSWt", "Tr"}; }

std::vector<float> Network::neuron_values(int layer, std::string_view variable) {
  State& s = *state_;
  s.check_layer("neuron_values", layer);
  const int word = word_named("neuron", variable, neuron_words());
  if (s.has_inputs) s.send_changes();
  const LayerPlan& plan = s.layout.layers[layer];
  const View& view = s.storage.view();
  std::vector<float> values =
      s.collect({view.neuron({0, plan.first_tile, 0}) + word * kLanes, int64_t{view.tiles} * kTileFloats,
                 plan.tiles * kLanes, kLanes, kTileFloats});
  const int64_t pools = int64_t{ndata()} * std::max(plan.pools, 1),
                padded = round_up(plan.pool_units, kLanes);
  for (int64_t pool = 1; pool < pools; ++pool)
    std::memmove(&values[pool * plan.pool_units], &values[pool * padded], plan.pool_units * sizeof(float));
  values.resize(pools * plan.pool_units);
  return values;
}

std::vector<float> Network::pool_values(int layer, std::string_view variable) {
  constexpr int kPoolFloats = sizeof(Pool) / sizeof(float);
  State& s = *state_;
  s.check_layer("pool_values", layer);
  const int word = word_named("pool", variable, pool_words());
  if (s.has_inputs) s.send_changes();
  const LayerPlan& plan = s.layout.layers[layer];
  const View& view = s.storage.view();
  return s.collect({reinterpret_cast<const float*>(view.pool_states + plan.first_pool) + word,
                    int64_t{view.pools} * kPoolFloats, 1 + plan.pools, 1, kPoolFloats});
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
