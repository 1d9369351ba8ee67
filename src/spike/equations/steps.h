// All that a device does apart from cycles, as steps over independent items. A back end runs a step by
// calling `run_step` for each item, in any order.
#pragma once

#include "spike/equations/homeostasis.h"
#include "spike/equations/synapses.h"
#include "spike/equations/trial.h"

namespace warpfuse::spike {

/// What a step's items are. The first three are for each datum.
enum class Over {
  kNeurons,
  kPools,
  kLayers,
  kUnits,
  kSharedPools,
  kSharedLayers,
  kColumns,
  kChunks,
  kCollection
};

#define WARPFUSE_SPIKE_STEPS(X)        \
  X(kResetNeurons, kNeurons)           \
  X(kStartNeurons, kNeurons)           \
  X(kStartPools, kPools)               \
  X(kStartLayers, kSharedLayers)       \
  X(kApplyInputs, kNeurons)            \
  X(kUnclampPools, kPools)             \
  X(kGateByActivity, kLayers)          \
  X(kSettleGating, kLayers)            \
  X(kEndMinusNeurons, kNeurons)        \
  X(kEndMinusPools, kPools)            \
  X(kEndMinusLayers, kSharedLayers)    \
  X(kStartPlusNeurons, kNeurons)       \
  X(kEndPlusNeurons, kNeurons)         \
  X(kEndPlusPools, kPools)             \
  X(kTallyUnits, kUnits)               \
  X(kTallyLayers, kSharedLayers)       \
  X(kAverageUnits, kUnits)             \
  X(kAverageLayers, kSharedLayers)     \
  X(kComputeChanges, kChunks)          \
  X(kUpdateTargets, kSharedPools)      \
  X(kAverageChanges, kColumns)         \
  X(kApplyChanges, kChunks)            \
  X(kCompareWithTargets, kSharedPools) \
  X(kAverageSlowChanges, kColumns)     \
  X(kAdaptSlowly, kChunks)             \
  X(kAdaptInhibition, kSharedLayers)   \
  X(kCollect, kCollection)

enum class Step : int {
#define WARPFUSE_NAME(step, over) step,
  WARPFUSE_SPIKE_STEPS(WARPFUSE_NAME)
#undef WARPFUSE_NAME
};

WARPFUSE_INLINE constexpr Over items_of(Step step) {
#define WARPFUSE_CASE(name, over) \
  if (step == Step::name) return Over::over;
  WARPFUSE_SPIKE_STEPS(WARPFUSE_CASE)
#undef WARPFUSE_CASE
  return Over::kCollection;
}

/// Packs `count` floats of each datum, which lie in runs, after a copy of the Faults.
struct Collection {
  const float* from;
  int64_t datum_stride;
  int count;
  int run;
  int run_stride;
  float* to;
};

inline constexpr int kFaultWords = sizeof(Faults) / sizeof(float);

struct Job {
  Clock clock;
  /// Whether changes are applied straight after they are computed.
  bool is_fused = false;
  Collection collection{};
};

/// An item is a Place whose `tile` is below `count`.
struct Extent {
  int data;
  int count;
  /// How many threads share an item, where each has one lane.
  int width = 1;
};

WARPFUSE_INLINE Extent extent_of(Over over, const Sizes& sizes, const Job& job) {
  switch (over) {
    case Over::kNeurons: return {sizes.ndata, sizes.tiles, kLanes};
    case Over::kPools: return {sizes.ndata, sizes.pools};
    case Over::kLayers: return {sizes.ndata, sizes.layers};
    case Over::kUnits: return {1, sizes.tiles, kLanes};
    case Over::kSharedPools: return {1, sizes.pools, kGpuCrewSize};
    case Over::kSharedLayers: return {1, sizes.layers};
    case Over::kColumns: return {1, sizes.columns, kLanes};
    case Over::kChunks: return {1, sizes.chunks, kLanes};
    default: return {sizes.ndata, larger(job.collection.count, 1)};
  }
}

template <Step Kind, class R>
WARPFUSE_INLINE void step_neurons(const View& view, const Clock& clock, const Place& place) {
  const TilePlan tile = view.tile_plans[place.tile];
  const LayerPlan layer = view.layer_plans[tile.layer];
  const Site site{view, view.layer_params[tile.layer], layer, tile, view.modulators[place.datum], place,
                  clock};
  if ((Kind == Step::kApplyInputs || Kind == Step::kStartPlusNeurons) && layer.first_input_tile == kAbsent)
    return;
  Neuron<R> n;
  load(n, view.neuron(place));
  const Neuron<R> before = n;

  if constexpr (Kind == Step::kResetNeurons) reset_neuron(site, n);
  if constexpr (Kind == Step::kStartNeurons) start_neuron(site, n);
  if constexpr (Kind == Step::kApplyInputs) apply_input(site, n);
  if constexpr (Kind == Step::kEndMinusNeurons) end_minus_neuron(site, n);
  if constexpr (Kind == Step::kStartPlusNeurons) start_plus_neuron(site, n);
  if constexpr (Kind == Step::kEndPlusNeurons) end_plus_neuron(site, n);
  if constexpr (Kind == Step::kResetNeurons) return store(n, view.neuron(place));
  store_changes(n, before, view.neuron(place));
}

template <Step Kind>
WARPFUSE_INLINE void step_pool(const View& view, int datum, int index) {
  const int layer = view.pool_plans[index].layer;
  const PoolSite site{view,
                      view.layer_params[layer],
                      view.modulators[datum],
                      datum,
                      layer,
                      index - view.layer_plans[layer].first_pool - 1};
  Pool& pool = view.pools_of(datum)[index];
  if constexpr (Kind == Step::kStartPools) start_pool(site, pool);
  if constexpr (Kind == Step::kUnclampPools) unclamp_pool(site, pool);
  if constexpr (Kind == Step::kEndMinusPools) end_minus_pool(site, pool);
  if constexpr (Kind == Step::kEndPlusPools) end_plus_pool(site, pool);
}

WARPFUSE_INLINE void collect(const View& view, const Collection& c, int datum, int index) {
  if (datum == 0 && index == 0) *reinterpret_cast<Faults*>(c.to) = *view.faults;
  if (index < c.count)
    c.to[kFaultWords + int64_t{datum} * c.count + index] =
        c.from[datum * c.datum_stride + int64_t{index / c.run} * c.run_stride + index % c.run];
}

template <Step Kind, class R>
WARPFUSE_INLINE void run_step(const View& view, const Job& job, const Place& item) {
  const int index = item.tile;
  if constexpr (items_of(Kind) == Over::kNeurons) step_neurons<Kind, R>(view, job.clock, item);
  if constexpr (items_of(Kind) == Over::kPools) step_pool<Kind>(view, item.datum, index);
  if constexpr (Kind == Step::kGateByActivity)
    gate_by_activity(view.layer_params[index], view.layer_plans[index], view.pools_of(item.datum));
  if constexpr (Kind == Step::kSettleGating) settle_gating(view, job.clock, item.datum, index);
  if constexpr (Kind == Step::kStartLayers) start_layer(view, index);
  if constexpr (Kind == Step::kEndMinusLayers) end_minus_layer(view, index);
  if constexpr (Kind == Step::kTallyUnits) tally_units<R>(view, item);
  if constexpr (Kind == Step::kTallyLayers) tally_layer(view, index);
  if constexpr (Kind == Step::kAverageUnits) {
    for (int lane = 0; lane < kLanesOf<R>; ++lane) average_unit(view, item.slot() + lane);
  }
  if constexpr (Kind == Step::kAverageLayers) average_layer(view, index);
  if constexpr (Kind == Step::kComputeChanges)
    compute_changes<R>(view, job.clock, view.chunk_plans[index], item.lane, job.is_fused);
  if constexpr (Kind == Step::kUpdateTargets) update_targets(view, index);
  if constexpr (Kind == Step::kAverageChanges) average_changes<R>(view, index, item.lane);
  if constexpr (Kind == Step::kApplyChanges)
    apply_changes<R>(view, view.chunk_plans[index], item.lane, job.is_fused);
  if constexpr (Kind == Step::kCompareWithTargets) compare_with_targets(view, index);
  if constexpr (Kind == Step::kAverageSlowChanges) average_slow_changes<R>(view, index, item.lane);
  if constexpr (Kind == Step::kAdaptSlowly) adapt_slowly<R>(view, view.chunk_plans[index], item.lane);
  if constexpr (Kind == Step::kAdaptInhibition) adapt_inhibition(view, index);
  if constexpr (Kind == Step::kCollect) collect(view, job.collection, item.datum, index);
}

}  // namespace warpfuse::spike
