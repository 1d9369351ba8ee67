// The slow means that all data share, and the targets that hold each neuron's and each layer's activity.
#pragma once

#include "spike/equations/layer_types.h"

namespace warpfuse::spike {

WARPFUSE_INLINE float* layer_tallies(const View& view, int layer) {
  return view.tallies + 2 * (view.tiles * kLanes + layer);
}

/// After a trial. Ranks then add up their tallies.
template <class R>
WARPFUSE_INLINE void tally_units(const View& view, Place place) {
  R error{}, activity{};
  for (place.datum = 0; place.datum < view.ndata; ++place.datum) {
    const NeuronAt<R> n{view.neuron(place)};
    error += n.plus_error(), activity += n.minus_act();
  }
  for (int lane = 0; lane < kLanesOf<R>; ++lane) {
    float* tallies = view.tallies + 2 * (place.slot() + lane);
    tallies[0] = lane_of(error, lane), tallies[1] = lane_of(activity, lane);
  }
}

WARPFUSE_INLINE void tally_layer(const View& view, int layer) {
  float minus = 0, plus = 0;
  for (int datum = 0; datum < view.ndata; ++datum) {
    const Pool& pool = view.pools_of(datum)[view.layer_plans[layer].first_pool];
    minus += pool.minus.mean[kAct], plus += pool.plus.mean[kAct];
  }
  layer_tallies(view, layer)[0] = minus, layer_tallies(view, layer)[1] = plus;
}

WARPFUSE_INLINE void average_unit(const View& view, int slot) {
  const LayerParams& p = view.layer_params[view.tile_plans[slot / kLanes].layer];
  const auto data = static_cast<float>(view.all_data);
  UnitMeans& unit = view.unit_means[slot];
  if (is_rescaled(p)) unit.target_change += p.target_activity.error_rate * view.tallies[2 * slot];
  // Each datum counts as a trial, but many at once must not overshoot.
  approach(unit.mean_activity, view.tallies[2 * slot + 1] / data,
           smaller(p.time.long_mean_rate * data, 1.0F));
}

WARPFUSE_INLINE void average_layer(const View& view, int layer) {
  LayerMeans& means = view.layer_means[layer];
  means.last_minus_activity = layer_tallies(view, layer)[0] / static_cast<float>(view.all_data);
  means.last_plus_activity = layer_tallies(view, layer)[1] / static_cast<float>(view.all_data);
}

/// Below this a layer counts as silent, and teaches its means nothing.
inline constexpr float kLeastActivity = 1e-4F;

WARPFUSE_INLINE void start_layer(const View& view, int layer) {
  const float rate = view.layer_params[layer].time.long_mean_rate;
  LayerMeans& means = view.layer_means[layer];
  if (means.last_minus_activity >= kLeastActivity)
    approach(means.minus_activity, means.last_minus_activity, rate);
  if (means.last_plus_activity >= kLeastActivity)
    approach(means.plus_activity, means.last_plus_activity, rate);
}

/// These two means are only for people to read, and are of this rank's data.
WARPFUSE_INLINE void end_minus_layer(const View& view, int layer) {
  float ge = 0, gi = 0;
  for (int datum = 0; datum < view.ndata; ++datum) {
    const Summaries& now = view.pools_of(datum)[view.layer_plans[layer].first_pool].now;
    ge = larger(ge, now.max[kMeanGe]), gi = larger(gi, now.max[kMeanGi]);
  }
  const float rate = view.layer_params[layer].time.long_mean_rate;
  approach(view.layer_means[layer].max_ge, ge, rate);
  approach(view.layer_means[layer].max_gi, gi, rate);
}

/// For this thread's share of them.
template <class Visit>
WARPFUSE_INLINE void for_each_unit(const View& view, const PoolPlan& pool, Visit visit) {
  const int end = (pool.first_tile + pool.tiles) * kLanes;
  for (int slot = pool.first_tile * kLanes + crew_rank(); slot < end; slot += kCrewSize) {
    if (slot % kLanes < view.tile_plans[slot / kLanes].units) visit(view.unit_means[slot]);
  }
}

/// A neuron's error moves its target, at the expense of the others that it shares inhibition with.
WARPFUSE_INLINE void update_targets(const View& view, int index) {
  const PoolPlan pool = view.pool_plans[index];
  const LayerParams& p = view.layer_params[pool.layer];
  const LayerPlan& layer = view.layer_plans[pool.layer];
  const TargetActivityParams target = p.target_activity;
  const bool is_by_pool = layer.pools > 0 && p.pool_inhibition.is_on && target.is_by_pool;
  if (!is_rescaled(p) || target.error_rate == 0 || is_by_pool == (index == layer.first_pool)) return;
  float sum = 0;
  if (target.mean_subtraction != 0)
    for_each_unit(view, pool, [&](const UnitMeans& unit) { sum += unit.target_change; });
  const float mean = crew_sum(sum) / static_cast<float>(pool.units) * target.mean_subtraction;
  for_each_unit(view, pool, [&](UnitMeans& unit) {
    unit.target_share =
        clamped(unit.target_share + (unit.target_change - mean), target.range.min, target.range.max);
    unit.target_change = 0;
  });
}

WARPFUSE_INLINE void compare_with_targets(const View& view, int index) {
  const PoolPlan pool = view.pool_plans[index];
  const LayerPlan& layer = view.layer_plans[pool.layer];
  if (layer.pools > 0 && index == layer.first_pool) return;
  float sum = 0;
  for_each_unit(view, pool, [&](const UnitMeans& unit) { sum += unit.mean_activity; });
  const float mean = crew_sum(sum) / static_cast<float>(pool.units);
  if (mean < kLeastActivity) return;
  for_each_unit(view, pool, [&](UnitMeans& unit) {
    unit.activity_share = unit.mean_activity / mean;
    unit.share_error = unit.activity_share - unit.target_share;
  });
}

WARPFUSE_INLINE void adapt_inhibition(const View& view, int layer) {
  const ActivityParams& p = view.layer_params[layer].activity;
  if (!p.adapts || view.layer_params[layer].type == LayerType::kInput) return;
  LayerMeans& means = view.layer_means[layer];
  const float goal = p.nominal + p.offset, excess = (means.minus_activity - goal) / goal;
  if (excess < -p.low_tolerance || excess > p.high_tolerance)
    means.gi_factor += clamped(p.adaptation_rate * excess, -p.max_adaptation, p.max_adaptation);
}

}  // namespace warpfuse::spike
