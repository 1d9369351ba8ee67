// What happens where trials and phases begin and end.
#pragma once

#include "spike/equations/neuron.h"

namespace warpfuse::spike {

template <class R>
WARPFUSE_INLINE void reset(const LayerParams& p, Neuron<R>& n) {
  const R ge_base = n.ge_base, gi_base = n.gi_base;
  n = Neuron<R>();
  n.ge_base = n.ge_synaptic = n.ge = ge_base;
  n.gi_base = n.gi = gi_base;
  n.vm = n.dendrite_vm = splat<R>(p.initial.vm);
  n.act = n.mean_act = splat<R>(p.initial.act);
  n.interval = n.mean_interval = n.clamp = n.plus_clamp = splat<R>(kUnset);
  n.receiver_rate = n.eligibility_factor = n.stored_calcium = n.ge_draw = n.gi_draw = n.maintenance_draw =
      splat<R>(1);
  n.kir_open = splat<R>(p.kir.resting);
}

template <class... R>
WARPFUSE_INLINE void fade(float share, R&... values) {
  ((values -= share * values), ...);
}

/// Calcium fades by the layer's own share, whatever `by` says.
template <class R>
WARPFUSE_INLINE void decay(const LayerParams& p, const DecayParams& by, Neuron<R>& n) {
  n.mean_interval = splat<R>(kUnset);
  n.mean_act = splat<R>(p.initial.act);
  n.ge_external = R{};
  if (by.activity > 0) n.spike = R{};
  approach(n.act, p.initial.act, by.activity);
  approach(n.vm, p.initial.vm, by.activity);
  fade(by.activity, n.ge_noise, n.gi_noise, n.mean_ge, n.mean_gi);

  approach(n.dendrite_vm, p.initial.vm, by.slow_conductances);
  fade(by.slow_conductances, n.gaba_b_open, n.gaba_b_bound, n.nmda_bound, n.maintenance_bound, n.vgcc_open,
       n.vgcc_available, n.trial_context);

  fade(by.adaptation, n.medium_ahp_open, n.slow_ahp_calcium, n.slow_ahp_open, n.g_slow_ahp, n.g_kna_medium,
       n.g_kna_slow);
  approach(n.kir_open, p.kir.resting, by.adaptation);

  fade(p.decay.calcium, n.learning_nmda_bound, n.vgcc_calcium_sum, n.ca_m, n.ca_p, n.ca_d, n.learning_ca_m,
       n.learning_ca_p, n.learning_ca_d, n.eligibility, n.released_calcium, n.sk_open);
  approach(n.eligibility_factor, 1.0F, p.decay.calcium);
  approach(n.stored_calcium, 1.0F, p.decay.calcium);
}

WARPFUSE_INLINE void decay(float share, Inhibition& s) {
  s.previous_mean_input = s.mean_input;
  fade(share, s.input, s.spike_share, s.external, s.fast, s.slow, s.facilitation, s.slow_gi, s.gi,
       s.mean_input);
}

WARPFUSE_INLINE bool forgets_trial(const LayerParams& p, const Modulators& m) {
  return p.decay.on_reward && (m.has_reward > 0 || m.gives_up > 0);
}

// Neurons

template <class R>
WARPFUSE_INLINE void reset_neuron(const Site& site, Neuron<R>& n) {
  reset(site.params, n);
  for (int lane = 0; site.layer.has(kTimed) && lane < kLanesOf<R>; ++lane)
    site.view.timing(site.place, lane) = {};
}

/// A burst that is about to underflow is a silent neuron's, whose calcium goes on fading at a known rate.
template <class R>
WARPFUSE_INLINE void magnify_burst(const LayerParams& p, int trial_cycles, Neuron<R>& n) {
  constexpr float kFaint = 0x1p-110F;
  const float kept = powf(1 - p.spike_calcium.cascade.p_rate, static_cast<float>(trial_cycles));
  const R faded = n.magnified_burst * (kept * (1 - p.decay.calcium));
  n.magnified_burst = n.burst < kFaint && faded < kFaint * kMagnification ? faded : n.burst * kMagnification;
}

template <class R>
WARPFUSE_INLINE void start_neuron(const Site& site, Neuron<R>& n) {
  const LayerParams& p = site.params;
  const View& view = site.view;
  n.external = n.target = n.peak_ca_p = n.settled_ca_p = n.overrides = R{};
  n.clamp = n.plus_clamp = splat<R>(kUnset);
  n.previous_burst = n.burst;
  if (site.layer.has(kSendsContext)) magnify_burst(p, view.trial_cycles, n);
  n.previous_ca_d = n.ca_d;
  decay(p, p.decay, n);
  if (p.kna.is_on && p.kna.slow_steps_by_trial) n.g_kna_slow += p.kna.slow.gk * n.previous_ca_d;
  for (int lane = 0; site.layer.has(kTimed) && lane < kLanesOf<R>; ++lane)
    rebase(view.timing(site.place, lane), view.trial_cycles);
  if (!p.decay.clears_pathways) return;
  n.excitation = n.inhibition = n.modulation = R{};
  for (int slot = 0; slot < view.delay_slots; ++slot)
    take_arrivals<R>(view, site.layer, site.place, {0, slot});
}

template <class R>
WARPFUSE_INLINE void apply_input(const Site& site, Neuron<R>& n) {
  const Place& place = site.place;
  const int tile =
      place.datum * site.view.input_tiles + site.layer.first_input_tile + place.tile - site.layer.first_tile;
  const R value =
      by_lane<R>([&](int lane) { return site.view.inputs[int64_t{tile} * kLanes + place.lane + lane]; });
  const LayerType type = site.params.type;
  if (type == LayerType::kInput) {
    n.external = value >= 0 ? value : n.external;
    n.clamp = value >= 0 ? value : n.clamp;
  } else {
    n.target = value >= 0 ? value : n.target;
  }
  if (type == LayerType::kTarget) n.plus_clamp = value >= 0 ? value : n.plus_clamp;
}

template <class R>
WARPFUSE_INLINE void end_minus_neuron(const Site& site, Neuron<R>& n) {
  n.minus_act = n.mean_act;
  // A prediction must not linger into what actually happens.
  if (site.params.type == LayerType::kPulvinar) decay(site.params, {1, 1, 0}, n);
}

template <class R>
WARPFUSE_INLINE void start_plus_neuron(const Site& site, Neuron<R>& n) {
  const auto has_target = n.plus_clamp >= 0;
  n.clamp = has_target ? n.plus_clamp : n.clamp;
  n.external = has_target ? n.plus_clamp : n.external;
  n.interval = has_target ? kUnset : n.interval;
  n.mean_interval = has_target ? kUnset : n.mean_interval;
  n.mean_act = has_target ? site.params.initial.act : n.mean_act;
}

template <class R>
WARPFUSE_INLINE void end_plus_neuron(const Site& site, Neuron<R>& n) {
  n.plus_act = n.mean_act;
  n.plus_error = n.ca_p - n.ca_d;
  n.g_slow_ahp = slow_ahp(site.params.slow_ahp, n);
  if (forgets_trial(site.params, site.modulators)) decay(site.params, {1, 1, 1}, n);
}

// Pools

struct PoolSite {
  const View& view;
  const LayerParams& params;
  Modulators& modulators;
  int datum;
  int layer;
  /// From 0, or -1 for the layer as a whole.
  int number;
};

WARPFUSE_INLINE void start_pool(const PoolSite& site, Pool& pool) {
  decay(site.params.decay.activity, pool.inhibition);
  pool.inhibition.is_clamped = site.params.type == LayerType::kInput && !site.params.clamp.adds ? 1 : 0;
  pool.has_gated = 0;
  pool.response_cycle = kUnset;
}

WARPFUSE_INLINE void unclamp_pool(const PoolSite& site, Pool& pool) {
  const View& view = site.view;
  const float* requests = view.inputs + int64_t{view.ndata} * view.input_tiles * kLanes;
  if (site.number < 0 && requests[site.datum * view.layers + site.layer] >= 0) pool.inhibition.is_clamped = 0;
}

WARPFUSE_INLINE void end_minus_pool(const PoolSite& site, Pool& pool) {
  pool.minus = pool.now;
  if (is_taught(site.params.type) && !site.params.clamp.adds) pool.inhibition.is_clamped = 1;
}

WARPFUSE_INLINE void end_plus_pool(const PoolSite& site, Pool& pool) {
  const LayerParams& p = site.params;
  Modulators& m = site.modulators;
  pool.plus = pool.now;
  if (site.number >= 0 && p.type == LayerType::kVsPatch)
    (p.neuromodulation.receptor == DopamineReceptor::kD1 ? m.patch_d1 : m.patch_d2)[site.number] =
        pool.now.mean[kCaD];
  if (site.number >= 0 && p.type == LayerType::kPtMaint && p.context.reports_goals)
    m.maintained_goals[site.number] = pool.now.mean[kCaD];
  if (!forgets_trial(p, m)) return;
  decay(1, pool.inhibition);
  pool.now = pool.minus = pool.plus = {};
}

// Gating

WARPFUSE_INLINE void gate_by_activity(const LayerParams& p, const LayerPlan& layer, Pool* pools) {
  if (p.type != LayerType::kVsMatrix && p.type != LayerType::kBgThal) return;
  Pool& whole = pools[layer.first_pool];
  whole.has_gated = 0;
  for (int i = layer.pools > 0 ? 1 : 0; i <= layer.pools; ++i) {
    Pool& pool = pools[layer.first_pool + i];
    pool.has_gated = pool.now.mean[kPeakCaP] > p.striatum.gate_threshold ? 1 : 0;
    whole.has_gated = larger(whole.has_gated, pool.has_gated);
  }
}

/// A Go layer has only gated if one of its thalami has too.
WARPFUSE_INLINE void confirm_gating(const View& view, int layer, Pool* pools, bool ends_trial,
                                    Modulators& m) {
  const LayerPlan& plan = view.layer_plans[layer];
  Pool* own = pools + plan.first_pool;
  bool is_confirmed = false;
  for (const int thalamus : view.layer_params[layer].striatum.thalami)
    is_confirmed |= thalamus != kNoLayer && pools[view.layer_plans[thalamus].first_pool].has_gated > 0;
  for (int i = 0; !is_confirmed && i <= plan.pools; ++i) own[i].has_gated = 0;
  if (!ends_trial) return;
  m.just_gated = own->has_gated;
  int first = 1;
  while (first <= plan.pools && own[first].has_gated == 0) ++first;
  if (first <= plan.pools) m.gated_pools[first] = 1;
}

/// At the end of each phase, after every gating layer has judged its own activity.
WARPFUSE_INLINE void settle_gating(const View& view, const Clock& clock, int datum, int layer) {
  const LayerParams& p = view.layer_params[layer];
  if (p.type != LayerType::kVsMatrix || p.neuromodulation.receptor != DopamineReceptor::kD1) return;
  Pool* pools = view.pools_of(datum);
  confirm_gating(view, layer, pools, clock.cycle == view.trial_cycles, view.modulators[datum]);
  for (int other = 0; other < view.layers; ++other) {
    const LayerParams& no_go = view.layer_params[other];
    if (no_go.type == LayerType::kVsMatrix && no_go.neuromodulation.receptor != DopamineReceptor::kD1 &&
        no_go.striatum.partner == layer)
      pools[view.layer_plans[other].first_pool].has_gated =
          pools[view.layer_plans[layer].first_pool].has_gated;
  }
}

}  // namespace warpfuse::spike
