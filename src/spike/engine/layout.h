// Lays a model out as View describes it, on the host.
#pragma once

#include "spike/equations/view.h"
#include "warpfuse/spike/network.h"

namespace warpfuse::spike {

/// The constant tables of a View.
struct Layout {
  int slot_of(int layer, int unit) const {
    const LayerPlan& plan = layers[layer];
    return plan.first_tile * kLanes + unit / plan.pool_units * round_up(plan.pool_units, kLanes) +
           unit % plan.pool_units;
  }
  int slots() const { return sizes.tiles * kLanes; }
  /// The features that any layer has.
  uint32_t features() const;

  Sizes sizes{};
  std::vector<LayerParams> layer_params;
  std::vector<PathParams> path_params;
  std::vector<LayerPlan> layers;
  std::vector<TilePlan> tiles;
  std::vector<PoolPlan> pools;
  std::vector<int> modulating_layers;
  std::vector<int> driver_slots;
  std::vector<float> bin_weights;

  std::vector<PathPlan> paths;
  std::vector<Fanout> fanouts;
  std::vector<uint32_t> destinations;
  std::vector<Entry> entries;
  /// Of every pathway, one for each tile of its receivers. Those that learn come first, and are the View's.
  std::vector<Column> columns;
  /// By pathway, where its columns begin.
  std::vector<int> first_columns;
  std::vector<Chunk> chunks;
  /// Those of the columns that learn.
  int learning_entries = 0;
  int64_t trace_tiles = 0;
  /// Whether weights of kMaxWeight could take the sum at some inlet past 2^32, where it would look sound
  /// again.
  bool may_wrap = false;
};

/// The model and the weights have been checked.
Layout lay_out(const Model& model, const Weights& weights, const NetworkOptions& options);

/// Fills in the tables of the pathways, after those of the neurons.
void wire(Layout& layout, const Model& model, const Weights& weights, bool keeps_traces);

/// Calls `visit(receiver, entry, lane)` for each synapse of a pathway, in the order of PathWeights.
template <class Visit>
void for_each_synapse(const Layout& layout, int path, const Visit& visit) {
  const LayerPlan& layer = layout.layers[layout.paths[path].receiver];
  int receiver = 0;
  for (const Column& column : std::span(layout.columns).subspan(layout.first_columns[path], layer.tiles)) {
    for (int lane = 0; lane < layout.tiles[column.tile].units; ++lane, ++receiver) {
      for (int entry = column.first_entry; entry < column.first_entry + column.entries; ++entry) {
        if ((layout.entries[entry].lanes >> lane & 1) != 0) visit(receiver, entry, lane);
      }
    }
  }
}

}  // namespace warpfuse::spike
