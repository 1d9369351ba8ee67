#include "spike/engine/cpu/cycles.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spike/engine/cpu/cycles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::spike::HWY_NAMESPACE {
namespace {

HWY_INLINE Neuron<Lanes>& tile_at(const View& view, const Place& place) {
  return *reinterpret_cast<Neuron<Lanes>*>(view.neuron(place));
}

/// Once a sum has passed 2^31 it stays negative, however much more is added, and so is sure to be reported.
HWY_INLINE IntLanes sticky_sum(IntLanes sum, IntLanes term) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef uint32_t Bits __attribute__((vector_size(sizeof(IntLanes))));
  return __builtin_bit_cast(IntLanes, __builtin_bit_cast(Bits, sum) + __builtin_bit_cast(Bits, term)) |
         (sum & INT32_MIN);
}

HWY_INLINE int32_t sum_of(IntLanes x) {
  int32_t sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum = wrapping_sum(sum, x[lane]);
  return sum;
}

HWY_INLINE int32_t max_of(IntLanes x) {
  int32_t max = 0;
  for (int lane = 0; lane < kLanes; ++lane) max = larger(max, x[lane]);
  return max;
}

template <bool IsLast>
HWY_INLINE PoolSums<int32_t> sum_tiles(const CycleTask& task, const PoolPlan& pool, int first, int end) {
  const View& view = task.view;
  const LayerPlan& layer = view.layer_plans[pool.layer];
  const bool is_excited = layer.inlets[static_cast<int>(Inlet::kExcitatory)] != kAbsent;
  int32_t* inlets = view.inlets_at(task.datum, view.total_cycle(task.clock));
  const float inverse_units = 1 / static_cast<float>(pool.units);
  PoolSums<IntLanes> lanes{};
  for (Place place{task.datum, first, 0}; place.tile < end; ++place.tile) {
    const Lanes input =
        is_excited ? to_real(lanes_at<Lanes>(inlets + inlet_offset(layer, place, Inlet::kExcitatory))) /
                         kConductanceUnits
                   : Lanes{};
    add_neuron(lanes, tile_at(view, place), input, real_lanes<Lanes>(view.tile_plans[place.tile], 0),
               inverse_units, IsLast);
  }
  PoolSums<int32_t> sums{sum_of(lanes.input), sum_of(lanes.external), sum_of(lanes.spikes)};
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kSummaries; ++i)
    sums.mean[i] = sum_of(lanes.mean[i]), sums.max[i] = max_of(lanes.max[i]);
  return sums;
}

HWY_FLATTEN void sum(const CycleTask& task, CycleScratch::Part& part) {
  for (int index = 0; index < task.view.pools; ++index) {
    const PoolPlan& pool = task.view.pool_plans[index];
    const int first = std::max(pool.first_tile, part.range.first_tile),
              end = std::min(pool.first_tile + pool.tiles, part.range.end_tile);
    if (first < end)
      part.sums[index] =
          task.is_last ? sum_tiles<true>(task, pool, first, end) : sum_tiles<false>(task, pool, first, end);
  }
}

HWY_FLATTEN void update(const CycleTask& task, CycleScratch::Part& part) {
  // Copies, which the compiler knows that no neuron overlaps.
  const View view = task.view;
  const Clock clock = task.clock;
  const bool is_last = task.is_last;
  part.spikes.clear();
  for (Place place{task.datum, part.range.first_tile, 0}; place.tile < part.range.end_tile; ++place.tile) {
    const TilePlan& tile = view.tile_plans[place.tile];
    const LayerPlan& layer = view.layer_plans[tile.layer];
    Neuron<Lanes>& n = tile_at(view, place);
    update_neuron({view, view.layer_params[tile.layer], layer, tile, task.scratch.modulators, place, clock},
                  task.scratch.surroundings[tile.pool], take_arrivals<Lanes>(view, layer, place, clock),
                  is_last, n);
    if (!any(n.spike > 0)) continue;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (n.spike[lane] > 0) part.spikes.push_back(place.slot() + lane);
    }
  }
}

/// Those of the groups from `first` to `end` that lead into the range.
HWY_INLINE std::pair<int, int> groups_into(const View& view, const TileRange& range, int first, int end) {
  if (range.first_inlet == 0 && range.end_inlet == view.inlet_tiles) return {first, end};
  const auto bound = [&](uint32_t inlet) {
    return static_cast<int>(
        std::lower_bound(view.destinations + first, view.destinations + end, inlet << kDelayBits) -
        view.destinations);
  };
  return {bound(range.first_inlet), bound(range.end_inlet)};
}

HWY_FLATTEN void deliver(const CycleTask& task, const TileRange& range) {
  const View view = task.view;
  const int datum = task.datum;
  const uint32_t total = view.total_cycle(task.clock);
  const auto strengths = [&](int64_t group)
                             HWY_ATTR { return lanes_at<Lanes>(view.strengths + group * kLanes); };
  const auto add = [&](int group, IntLanes terms) HWY_ATTR {
    IntLanes& sums = lanes_at<Lanes>(Destination{view.destinations[group]}.sums(view, datum, total));
    sums = sticky_sum(sums, terms);
  };
  for (const CycleScratch::Part& part : task.scratch.parts) {
    for (const int slot : part.spikes) {
      const auto [first, end] =
          groups_into(view, range, view.fanouts[slot].first_group, view.fanouts[slot].first_context_group);
      for (int group = first; group < end; ++group) add(group, strengths(group));
    }
  }
  if (task.clock.cycle + view.delay_slots + 1 < view.trial_cycles) return;
  for (int slot = 0; slot < view.tiles * kLanes; ++slot) {
    const auto [first, end] =
        groups_into(view, range, view.fanouts[slot].first_context_group, view.fanouts[slot].end_group);
    for (int group = first; group < end; ++group) {
      if (!Destination{view.destinations[group]}.sends_context(view, task.clock.cycle)) continue;
      add(group,
          context_sent<Lanes>(strengths(group),
                              NeuronAt<float>{view.neuron({datum, slot / kLanes, slot % kLanes})}.burst()));
    }
  }
}

template <Step Kind>
HWY_FLATTEN HWY_NOINLINE void run_kind(const View& shared, const Job& job, Place item, int count) {
  const View view = shared;
  for (const int end = item.tile + count; item.tile < end; ++item.tile)
    run_step<Kind, Lanes>(view, job, item);
}

void run_any(Step step, const View& view, const Job& job, Place first, int count) {
#define WARPFUSE_RUN(name, over) \
  if (step == Step::name) run_kind<Step::name>(view, job, first, count);
  WARPFUSE_SPIKE_STEPS(WARPFUSE_RUN)
#undef WARPFUSE_RUN
}

}  // namespace
}  // namespace warpfuse::spike::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::spike {

HWY_EXPORT(sum);
HWY_EXPORT(update);
HWY_EXPORT(deliver);
HWY_EXPORT(run_any);

void sum_pools(const CycleTask& task, int part) { HWY_DYNAMIC_DISPATCH(sum)(task, task.scratch.parts[part]); }
void update_neurons(const CycleTask& task, int part) {
  HWY_DYNAMIC_DISPATCH(update)(task, task.scratch.parts[part]);
}
void deliver_spikes(const CycleTask& task, int part) {
  HWY_DYNAMIC_DISPATCH(deliver)(task, task.scratch.parts[part].range);
}

void run_items(Step step, const View& view, const Job& job, Place first, int count) {
  HWY_DYNAMIC_DISPATCH(run_any)(step, view, job, first, count);
}

void publish_bursts(const CycleTask& task, int part) {
  const View& view = task.view;
  const TileRange& range = task.scratch.parts[part].range;
  for (Place place{task.datum, range.first_tile, 0}; place.tile < range.end_tile; ++place.tile)
    publish_burst(view, place, view.total_cycle(task.clock) - 1, NeuronAt<Lanes>{view.neuron(place)}.burst());
}

void update_pools(const CycleTask& task) {
  const View& view = task.view;
  CycleScratch& scratch = task.scratch;
  Pool* pools = view.pools_of(task.datum);
  const auto is_whole = [&](int index) {
    return index == view.layer_plans[view.pool_plans[index].layer].first_pool;
  };
  for (int index = 0; index < view.pools; ++index) {
    PoolSums<int32_t> sums = scratch.parts[0].sums[index];
    for (const CycleScratch::Part& part : std::span(scratch.parts).subspan(1)) merge(sums, part.sums[index]);
    const PoolPlan& plan = view.pool_plans[index];
    update_pool(view.layer_params[plan.layer], is_whole(index), plan.units, pools[index], sums,
                task.clock.cycle, task.is_last);
  }
  const auto whole = [&](int layer) -> const Pool& { return pools[view.layer_plans[layer].first_pool]; };
  for (int index = 0; index < view.pools; ++index) {
    const int layer = view.pool_plans[index].layer;
    scratch.surroundings[index] = surroundings_of(view.layer_params[layer], layer, is_whole(index),
                                                  pools[index], view.layer_means[layer].gi_factor, whole);
  }
  scratch.modulators = view.modulators[task.datum];
  for (const int layer : std::span(view.modulating_layer_list, view.modulating_layers))
    modulate(view.layer_params[layer], layer, view.modulators[task.datum], whole);
}

}  // namespace warpfuse::spike
#endif
