// Turns each pathway's synapses into entries and groups.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "spike/engine/layout.h"
#include "spike/equations/neuron.h"
#include "spike/equations/synapses.h"

namespace warpfuse::spike {
namespace {

/// Sparse pathways take more than one slot for a synapse, and entries are counted in 32 bits.
constexpr int64_t kMaxEntries = int64_t{1} << 30;

Rule rule_of(const PathParams& path, const LayerParams& receiver) {
  if (!path.learning.is_on) return Rule::kNone;
  switch (path.type) {
    case PathType::kCtCtxt: return Rule::kContext;
    case PathType::kBla: return Rule::kBla;
    case PathType::kVsMatrix: return Rule::kMatrix;
    case PathType::kVsPatch: return Rule::kPatch;
    default: return path.hebb.is_on ? Rule::kHebb : is_taught(receiver.type) ? Rule::kTarget : Rule::kCortex;
  }
}

int traces_of(Rule rule, const PathLearningParams& learning, bool keeps_traces) {
  switch (rule) {
    case Rule::kMatrix: return 2;
    case Rule::kBla: return 1;
    case Rule::kCortex:
    case Rule::kContext: return keeps_traces || learning.trace_rate != 1 ? 1 : 0;
    case Rule::kTarget: return keeps_traces ? 1 : 0;
    default: return 0;
  }
}

/// A column's senders are the union of its receivers'.
void add_columns(Layout& layout, int path, const PathWeights& weights) {
  const PathPlan& plan = layout.paths[path];
  const LayerPlan& layer = layout.layers[plan.receiver];
  std::vector<uint32_t> lanes(layout.layers[plan.sender].units);
  std::vector<int> senders;
  for (int tile = layer.first_tile, receiver = 0; tile < layer.first_tile + layer.tiles; ++tile) {
    senders.clear();
    for (int lane = 0; lane < layout.tiles[tile].units; ++lane, ++receiver) {
      for (int64_t i = weights.first_synapses[receiver]; i < weights.first_synapses[receiver + 1]; ++i) {
        if (lanes[weights.senders[i]] == 0) senders.push_back(weights.senders[i]);
        lanes[weights.senders[i]] |= 1U << lane;
      }
    }
    if (!std::ranges::is_sorted(senders)) std::ranges::sort(senders);
    if (std::ssize(layout.entries) + std::ssize(senders) > kMaxEntries)
      throw ConfigError(
          fmt::format("the pathways need more than {} groups of {} synapses", kMaxEntries, kLanes));
    layout.columns.push_back(
        {path, tile, static_cast<int>(layout.entries.size()), static_cast<int>(senders.size())});
    for (const int sender : senders)
      layout.entries.push_back({0, layout.slot_of(plan.sender, sender), std::exchange(lanes[sender], 0)});
  }
}

void add_path(Layout& layout, int path, const PathWeights& weights) {
  PathPlan& plan = layout.paths[path];
  plan.first_entry = static_cast<int>(layout.entries.size());
  plan.first_trace = layout.trace_tiles;
  layout.first_columns[path] = static_cast<int>(layout.columns.size());
  add_columns(layout, path, weights);
  layout.trace_tiles += (std::ssize(layout.entries) - plan.first_entry) * layout.sizes.ndata * plan.traces;
}

/// Neighbouring columns mostly have the same senders. So their chunks take turns, and the four of a GPU's
/// warp read the same cache lines.
void add_chunks(Layout& layout) {
  constexpr int kNeighbours = 4;
  for (int first = 0, end = 0; first < layout.sizes.columns; first = end) {
    int longest = 0;
    for (; end < std::min(first + kNeighbours, layout.sizes.columns) &&
           layout.columns[end].path == layout.columns[first].path;
         ++end)
      longest = std::max(longest, layout.columns[end].entries);
    for (int entry = 0; entry < longest; entry += kChunkEntries) {
      for (int index = first; index < end; ++index) {
        const Column& column = layout.columns[index];
        if (entry < column.entries) layout.chunks.push_back({index, column.first_entry + entry});
      }
    }
  }
}

int inlet_tile_of(const Layout& layout, const Column& column) {
  const LayerPlan& layer = layout.layers[layout.paths[column.path].receiver];
  return inlet_offset(layer, {0, column.tile, 0}, layout.path_params[column.path].inlet) / kLanes;
}

/// A counting sort of the entries by sender, which takes the columns in the order of their inlets.
void add_groups(Layout& layout) {
  const auto list_of = [&](const Column& column, const Entry& entry) {
    return 2 * entry.sender_slot + (carries_bursts(layout.path_params[column.path]) ? 1 : 0);
  };
  const auto entries_of = [&](const Column& column) {
    return std::span(layout.entries).subspan(column.first_entry, column.entries);
  };
  std::vector<int> next(2 * layout.slots() + 1);
  for (const Column& column : layout.columns) {
    for (const Entry& entry : entries_of(column)) ++next[list_of(column, entry) + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (int slot = 0; slot < layout.slots(); ++slot)
    layout.fanouts.push_back({next[2 * slot], next[2 * slot + 1], next[2 * slot + 2]});

  std::vector<Column> columns = layout.columns;
  std::ranges::stable_sort(columns, {}, [&](const Column& column) { return inlet_tile_of(layout, column); });
  layout.destinations.resize(layout.entries.size());
  std::vector<double> worst_sums(layout.sizes.inlet_tiles);
  for (const Column& column : columns) {
    const PathParams& params = layout.path_params[column.path];
    const auto inlet = static_cast<uint32_t>(inlet_tile_of(layout, column));
    for (Entry& entry : entries_of(column)) {
      entry.group = next[list_of(column, entry)]++;
      layout.destinations[entry.group] = inlet << kDelayBits | params.delay;
    }
    // A burst is a running mean of spikes, times their gain.
    const double most_sent =
        carries_bursts(params) ? layout.layer_params[layout.paths[column.path].sender].spike_calcium.gain : 1;
    worst_sums[inlet] += most_sent * params.scale * kMaxWeight * column.entries;
    layout.may_wrap |= worst_sums[inlet] >= 2 * kMaxConductance;
  }
}

}  // namespace

void wire(Layout& layout, const Model& model, const Weights& weights, bool keeps_traces) {
  for (const Path& path : model.paths) {
    const Rule rule = rule_of(path.params, model.layers[path.receiver].params);
    layout.paths.push_back(
        {path.sender, path.receiver, rule, traces_of(rule, path.params.learning, keeps_traces)});
    layout.path_params.push_back(path.params);
    layout.sizes.rules |= 1U << static_cast<int>(rule);
    layout.sizes.most_traces = std::max(layout.sizes.most_traces, layout.paths.back().traces);
    if (carries_bursts(path.params)) layout.layers[path.sender].features |= kSendsContext;
  }
  const auto add_paths = [&](bool learn) {
    for (int path = 0; path < std::ssize(model.paths); ++path) {
      if ((layout.paths[path].rule != Rule::kNone) == learn) add_path(layout, path, weights.paths[path]);
    }
  };
  layout.first_columns.resize(model.paths.size());
  add_paths(true);
  layout.learning_entries = static_cast<int>(layout.entries.size());
  layout.sizes.columns = static_cast<int>(layout.columns.size());
  add_chunks(layout);
  layout.sizes.chunks = static_cast<int>(layout.chunks.size());
  add_paths(false);
  add_groups(layout);
}

}  // namespace warpfuse::spike
