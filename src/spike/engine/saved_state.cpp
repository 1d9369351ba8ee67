// A network's whole state as tensors. Weights are in the model's order, and neurons' variables go by name, as
// [datum][slot]. The other arrays are as View has them, so a change to their layout needs a new version.
#include <fmt/core.h>

#include <cstring>

#include "base/text.h"
#include "spike/engine/network_state.h"
#include "spike/engine/variable_names.h"

namespace warpfuse::spike {
namespace {

constexpr std::string_view kStateVersion = "1";

template <class T>
io::StoredTensor tensor_of(const std::vector<T>& values) {
  const char* type = std::is_same_v<T, float>     ? "F32"
                     : std::is_same_v<T, int32_t> ? "I32"
                     : std::is_same_v<T, int64_t> ? "I64"
                                                  : "U8";
  std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  const int64_t size = std::is_arithmetic_v<T> ? std::ssize(values) : std::ssize(bytes);
  return {type, {size}, std::move(bytes)};
}

/// `size` is negative if any will do.
template <class T>
std::vector<T> values_in(const io::Safetensors& state, const std::string& name, int64_t size = -1) {
  const auto found = state.tensors.find(name);
  if (found == state.tensors.end())
    throw ShapeError(fmt::format("the saved state lacks '{}', so it is another model's", name));
  const std::string& bytes = found->second.bytes;
  std::vector<T> values(bytes.size() / sizeof(T));
  if (bytes.size() % sizeof(T) != 0 || (size >= 0 && std::ssize(values) != size))
    throw ShapeError(fmt::format("the saved state's '{}' has {} values, not {}, so it is another model's",
                                 name, values.size(), size));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <class Visit>
void visit_weights(const Model& model, Weights& weights, const Visit& visit) {
  for (size_t i = 0; i < model.layers.size(); ++i) {
    const std::string prefix = fmt::format("layer/{}/", model.layers[i].name);
    LayerWeights& w = weights.layers[i];
    visit(prefix + "ActAvg", w.mean_activity), visit(prefix + "AvgPct", w.activity_share);
    visit(prefix + "TrgAvg", w.target_share), visit(prefix + "DTrgAvg", w.target_change);
    visit(prefix + "AvgDif", w.share_error), visit(prefix + "GeBase", w.ge_base),
        visit(prefix + "GiBase", w.gi_base);
  }
  for (size_t i = 0; i < model.paths.size(); ++i) {
    const Path& path = model.paths[i];
    const std::string prefix =
        fmt::format("path/{}/{}/{}/", i, model.layers[path.sender].name, model.layers[path.receiver].name);
    PathWeights& w = weights.paths[i];
    visit(prefix + "first", w.first_synapses), visit(prefix + "senders", w.senders);
    visit(prefix + "Wt", w.weights), visit(prefix + "SWt", w.slow_weights),
        visit(prefix + "LWt", w.linear_weights);
  }
}

template <class Visit>
void visit_arrays(Storage& storage, const Visit& visit) {
  visit("calcium_bins", storage.calcium_bins), visit("signal_bins", storage.signal_bins),
      visit("timings", storage.timings);
  visit("pools", storage.pools), visit("modulators", storage.modulators), visit("inlets", storage.inlets);
  visit("traces", storage.traces), visit("slow_changes", storage.slow_changes),
      visit("layer_means", storage.layer_means);
}

size_t index_among_tiles(size_t slot, int word) {
  return slot / kLanes * kTileFloats + word * kLanes + slot % kLanes;
}

int64_t count_in(const io::Safetensors& state, const std::string& key, int64_t most) {
  const auto found = state.metadata.find(key);
  const int64_t count = found == state.metadata.end() ? -1 : whole_number(found->second).value_or(-1);
  if (count < 0 || count > most)
    throw ShapeError(fmt::format("the saved state's '{}' is not a number from 0 to {}", key, most));
  return count;
}

}  // namespace

io::Safetensors Network::state() {
  State& s = *state_;
  if (s.is_in_trial() || s.stage == State::Stage::kComputed)
    throw Error("Network::state must come between trials, with no changes waiting");
  s.send_changes();
  Weights learned = weights();
  io::Safetensors saved{{{"state_version", std::string(kStateVersion)},
                         {"ndata", std::to_string(ndata())},
                         {"trials", std::to_string(s.clock.trial + (cycle() > 0 ? 1 : 0))},
                         {"may_learn", s.stage == State::Stage::kEnded ? "1" : "0"},
                         {"slow_patterns", std::to_string(s.slow_patterns)},
                         {"inhibition_patterns", std::to_string(s.inhibition_patterns)}}};
  visit_weights(s.model, learned, [&](const std::string& name, const auto& values) {
    saved.tensors[name] = tensor_of(values);
  });
  visit_arrays(s.storage, [&](const char* name, const auto& buffer) {
    saved.tensors[name] = tensor_of(buffer.download(s.stream));
  });
  saved.tensors["inputs"] = tensor_of(s.inputs);

  const std::vector<float> tiles = s.storage.neurons.download(s.stream);
  std::vector<float> values(tiles.size() / kNeuronVariables);
  for (const NamedWord& variable : neuron_words()) {
    for (size_t slot = 0; slot < values.size(); ++slot)
      values[slot] = tiles[index_among_tiles(slot, variable.word)];
    saved.tensors["neuron/" + variable.name] = tensor_of(values);
  }
  return saved;
}

Network Network::restored(const Device& device, Model model, const io::Safetensors& state,
                          const NetworkOptions& options) {
  constexpr int64_t kMostCount = INT64_MAX / 2;
  if (const int64_t version = count_in(state, "state_version", kMostCount);
      std::to_string(version) != kStateVersion)
    throw FileError(fmt::format("the saved state has version {}, but this warpfuse reads {}; upgrade it",
                                version, kStateVersion));
  const int64_t saved_data = count_in(state, "ndata", kMaxData),
                ndata = options.ndata != 0 ? options.ndata : model.schedule.ndata;
  if (saved_data != ndata)
    throw ShapeError(fmt::format("the saved state has ndata {}, not {}", saved_data, ndata));

  check(model);
  Weights weights{std::vector<LayerWeights>(model.layers.size()),
                  std::vector<PathWeights>(model.paths.size())};
  visit_weights(model, weights, [&]<class T>(const std::string& name, std::vector<T>& values) {
    values = values_in<T>(state, name);
  });
  Network network(device, std::move(model), weights, options);
  State& s = *network.state_;
  visit_arrays(s.storage, [&]<class T>(const char* name, Buffer<T>& buffer) {
    buffer.upload(s.stream, values_in<T>(state, name, buffer.size()));
  });
  s.inputs = values_in<float>(state, "inputs", std::ssize(s.inputs));
  s.has_inputs = true;

  std::vector<float> tiles(s.storage.neurons.size());
  for (const NamedWord& variable : neuron_words()) {
    const std::vector<float> values =
        values_in<float>(state, "neuron/" + variable.name, std::ssize(tiles) / kNeuronVariables);
    for (size_t slot = 0; slot < values.size(); ++slot)
      tiles[index_among_tiles(slot, variable.word)] = values[slot];
  }
  s.storage.neurons.upload(s.stream, tiles);

  if (const int64_t trials = count_in(state, "trials", kMostCount); trials > 0) {
    s.clock = {trials - 1, s.layout.sizes.trial_cycles};
    s.stage = count_in(state, "may_learn", 1) == 1 ? State::Stage::kEnded : State::Stage::kLearned;
  }
  s.slow_patterns = count_in(state, "slow_patterns", kMostCount);
  s.inhibition_patterns = count_in(state, "inhibition_patterns", kMostCount);
  return network;
}

}  // namespace warpfuse::spike
