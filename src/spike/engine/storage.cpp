#include "spike/engine/storage.h"

#include <numeric>

#include "spike/equations/synapses.h"

namespace warpfuse::spike {

template <class T>
T* Storage::allocate(Buffer<T>& buffer, int64_t size, std::string_view purpose) {
  buffer = Buffer<T>(stream_.device(), size, purpose);
  buffer.zero(stream_);
  return buffer.data();
}

Storage::Storage(const Stream& stream, const Layout& layout, const Weights& weights, uint64_t seed)
    : stream_(stream), layout_(layout), tables_(stream) {
  View& v = view_;
  static_cast<Sizes&>(v) = layout.sizes;
  v.seed = seed;
  const int64_t ndata = v.ndata, slots = layout.slots(),
                timed_slots = (layout.features() & kTimed) != 0 ? slots : 0;

  constexpr std::string_view kState = "the neurons' state";
  v.neurons = allocate(neurons, ndata * slots * kNeuronVariables, kState);
  v.calcium_bins = allocate(calcium_bins, ndata * slots * v.ring_bins(), kState);
  v.signal_bins = allocate(signal_bins, ndata * timed_slots * v.ring_bins(), kState);
  v.timings = allocate(timings, ndata * timed_slots, kState);
  v.pool_states = allocate(pools, ndata * v.pools, kState);
  v.modulators = allocate(modulators, ndata, kState);
  v.inlets = allocate(inlets, ndata * v.delay_slots * v.inlet_tiles * kLanes, "spikes on their way");
  v.inputs = allocate(inputs, ndata * (v.input_tiles * kLanes + v.layers), "the inputs");
  v.bursts = tables_.zeros<float>(ndata * 2 * slots, kState);
  v.traces = allocate(traces, layout.trace_tiles * kLanes, "the synapses' traces");
  v.tallies = allocate(tallies, 2 * (slots + v.layers), kState);
  v.faults = allocate(faults, 1, kState);

  constexpr std::string_view kTables = "the network's structure";
  v.layer_params = tables_.copy_of(layout.layer_params, kTables);
  v.path_params = tables_.copy_of(layout.path_params, kTables);
  v.layer_plans = tables_.copy_of(layout.layers, kTables);
  v.path_plans = tables_.copy_of(layout.paths, kTables);
  v.tile_plans = tables_.copy_of(layout.tiles, kTables);
  v.pool_plans = tables_.copy_of(layout.pools, kTables);
  v.modulating_layer_list = tables_.copy_of(layout.modulating_layers, kTables);
  v.driver_slots = tables_.copy_of(layout.driver_slots, kTables);
  v.fanouts = tables_.copy_of(layout.fanouts, kTables);
  v.destinations = tables_.copy_of(layout.destinations, kTables);
  v.entries = tables_.copy_of(layout.entries, kTables);
  v.column_plans = tables_.copy_of(layout.columns, kTables);
  v.chunk_plans = tables_.copy_of(layout.chunks, kTables);
  v.bin_weights = tables_.copy_of(layout.bin_weights, kTables);
  load_layers(weights.layers);
  load_paths(weights.paths);
}

void Storage::load_layers(const std::vector<LayerWeights>& layers) {
  std::vector<UnitMeans> units(layout_.slots());
  std::vector<LayerMeans> means;
  std::vector<float> state(neurons.size());

  for (int layer = 0; layer < view_.layers; ++layer) {
    const LayerWeights& w = layers[layer];
    means.push_back({w.mean_minus_activity, w.mean_plus_activity, w.mean_max_ge, w.mean_max_gi, w.gi_factor});
    for (int unit = 0; unit < layout_.layers[layer].units; ++unit) {
      const int slot = layout_.slot_of(layer, unit);
      units[slot] = {w.mean_activity[unit], w.activity_share[unit], w.target_share[unit],
                     w.target_change[unit], w.share_error[unit]};
      for (int datum = 0; datum < view_.ndata; ++datum) {
        float* lane = &state[view_.tile_index({datum, slot / kLanes, 0}) * kTileFloats + slot % kLanes];
        lane[VariableIndex::ge_base * kLanes] = w.ge_base[unit];
        lane[VariableIndex::gi_base * kLanes] = w.gi_base[unit];
      }
    }
  }
  neurons.upload(stream_, state);
  view_.unit_means = (unit_means = {stream_, units, "the neurons' means"}).data();
  view_.layer_means = (layer_means = {stream_, means, "the layers' means"}).data();
}

void Storage::load_paths(const std::vector<PathWeights>& paths) {
  constexpr std::string_view kPurpose = "the synapses";
  std::vector<float> values(layout_.entries.size() * kLanes);
  const auto load = [&](Buffer<float>& buffer, std::vector<float> PathWeights::*member) {
    for (int path = 0; path < std::ssize(paths); ++path) {
      const float* next = (paths[path].*member).data();
      for_each_synapse(layout_, path, [&](int /*receiver*/, int64_t entry, int lane) {
        values[entry * kLanes + lane] = *next++;
      });
    }
    return (buffer = {stream_, values, kPurpose}).data();
  };
  view_.slow_weights = load(slow_weights, &PathWeights::slow_weights);
  view_.linear_weights = load(linear_weights, &PathWeights::linear_weights);
  view_.weights = load(synapse_weights, &PathWeights::weights);

  std::vector<int32_t> strengths(values.size());
  for (const Column& column : layout_.columns) {
    const PathParams& params = layout_.path_params[column.path];
    for (int64_t entry = column.first_entry; entry < column.first_entry + column.entries; ++entry) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const float strength = strength_of(params, values[entry * kLanes + lane]);
        strengths[int64_t{layout_.entries[entry].group} * kLanes + lane] =
            carries_bursts(params) ? std::bit_cast<int32_t>(strength) : static_cast<int32_t>(strength);
      }
    }
  }
  view_.strengths = tables_.copy_of(strengths, kPurpose);
  view_.changes = allocate(changes, int64_t{layout_.learning_entries} * kLanes, kPurpose);
  view_.slow_changes = allocate(slow_changes, changes.size(), kPurpose);
  view_.column_means = tables_.zeros<float>(int64_t{view_.columns} * 2 * kLanes, kPurpose);
}

void Storage::clear_activity() {
  for (Buffer<float>* buffer : {&calcium_bins, &signal_bins}) buffer->zero(stream_);
  pools.zero(stream_);
  modulators.zero(stream_);
  inlets.zero(stream_);
  std::vector<LayerMeans> means = layer_means.download(stream_);
  for (LayerMeans& layer : means) layer.last_minus_activity = layer.last_plus_activity = 0;
  layer_means.upload(stream_, means);
  zero_memory(stream_, &faults.data()->overflowed_layer, sizeof(int32_t));
}

void Storage::allow_forcing() {
  view_.forced_spikes = allocate(forced_spikes, int64_t{view_.ndata} * view_.trial_cycles * layout_.slots(),
                                 "the forced spikes");
  view_.layer_plans = tables_.copy_of(layout_.layers, "the network's structure");
}

std::pair<int, int> Storage::entries_of(int path) const {
  const Column& last =
      layout_.columns[layout_.first_columns[path] + layout_.layers[layout_.paths[path].receiver].tiles - 1];
  return {layout_.paths[path].first_entry, last.first_entry + last.entries - layout_.paths[path].first_entry};
}

std::vector<float> Storage::synapse_values(int path, const Buffer<float>& values) const {
  const auto [first, count] = entries_of(path);
  const int64_t begin = int64_t{first} * kLanes;
  std::vector<float> tiles(int64_t{count} * kLanes), ordered;
  if (begin < values.size()) values.download(stream_, tiles, begin);
  ordered.reserve(tiles.size());
  for_each_synapse(layout_, path, [&](int /*receiver*/, int64_t entry, int lane) {
    ordered.push_back(tiles[entry * kLanes + lane - begin]);
  });
  return ordered;
}

std::vector<float> Storage::trace_sums(int path) const {
  const PathPlan& plan = layout_.paths[path];
  const int64_t entry_floats = int64_t{view_.ndata} * plan.traces * kLanes;
  std::vector<float> tiles(entries_of(path).second * entry_floats), sums;
  if (!tiles.empty()) traces.download(stream_, tiles, plan.first_trace * kLanes);
  for_each_synapse(layout_, path, [&](int /*receiver*/, int64_t entry, int lane) {
    float& sum = sums.emplace_back();
    for (int64_t i = lane; i < entry_floats; i += plan.traces * kLanes)
      sum += tiles[(entry - plan.first_entry) * entry_floats + i];
    if (is_magnified(plan.rule)) sum /= kMagnification;
  });
  return sums;
}

std::vector<LayerWeights> Storage::layer_weights() const {
  const std::vector<UnitMeans> units = unit_means.download(stream_);
  const std::vector<LayerMeans> means = layer_means.download(stream_);
  std::vector<float> first_datum(int64_t{view_.tiles} * kTileFloats);
  neurons.download(stream_, first_datum);
  std::vector<LayerWeights> layers;
  for (int layer = 0; layer < view_.layers; ++layer) {
    const LayerMeans& m = means[layer];
    LayerWeights w{.mean_minus_activity = m.minus_activity,
                   .mean_plus_activity = m.plus_activity,
                   .mean_max_ge = m.max_ge,
                   .mean_max_gi = m.max_gi,
                   .gi_factor = m.gi_factor};
    for (int unit = 0; unit < layout_.layers[layer].units; ++unit) {
      const int slot = layout_.slot_of(layer, unit);
      const NeuronAt<float> neuron{&first_datum[int64_t{slot / kLanes} * kTileFloats + slot % kLanes]};
      w.mean_activity.push_back(units[slot].mean_activity);
      w.activity_share.push_back(units[slot].activity_share);
      w.target_share.push_back(units[slot].target_share);
      w.target_change.push_back(units[slot].target_change);
      w.share_error.push_back(units[slot].share_error);
      w.ge_base.push_back(neuron.ge_base());
      w.gi_base.push_back(neuron.gi_base());
    }
    layers.push_back(std::move(w));
  }
  return layers;
}

Weights Storage::weights() const {
  Weights result{.layers = layer_weights()};
  std::vector<int> units(layout_.slots());
  for (int layer = 0; layer < view_.layers; ++layer) {
    for (int unit = 0; unit < layout_.layers[layer].units; ++unit) units[layout_.slot_of(layer, unit)] = unit;
  }
  for (int path = 0; path < std::ssize(layout_.paths); ++path) {
    PathWeights w{
        .first_synapses = std::vector<int64_t>(layout_.layers[layout_.paths[path].receiver].units + 1),
        .weights = synapse_values(path, synapse_weights),
        .slow_weights = synapse_values(path, slow_weights),
        .linear_weights = synapse_values(path, linear_weights)};
    for_each_synapse(layout_, path, [&](int receiver, int entry, int /*lane*/) {
      ++w.first_synapses[receiver + 1];
      w.senders.push_back(units[layout_.entries[entry].sender_slot]);
    });
    std::partial_sum(w.first_synapses.begin(), w.first_synapses.end(), w.first_synapses.begin());
    result.paths.push_back(std::move(w));
  }
  return result;
}

}  // namespace warpfuse::spike
