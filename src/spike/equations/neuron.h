// One cycle of a neuron, from the spikes that arrive to its own.
#pragma once

#include "spike/equations/channels.h"
#include "spike/equations/layer_types.h"
#include "spike/equations/membrane.h"
#include "spike/equations/timing.h"

namespace warpfuse::spike {

enum class Draw : uint32_t { kExcitation, kInhibition, kMaintenance };

WARPFUSE_INLINE uint32_t scrambled(uint32_t x) {
  x = (x ^ x >> 16) * 0x21f0aaadU;
  x = (x ^ x >> 15) * 0x735a2d97U;
  return x ^ x >> 15;
}

/// In (0, 1). It follows from the seed and the site, so no generator has a state.
template <class R>
WARPFUSE_INLINE R uniform(const Site& site, Draw draw) {
  const View& view = site.view;
  const uint32_t moment = scrambled(view.total_cycle(site.clock) + static_cast<uint32_t>(view.seed));
  const uint32_t stream = scrambled((view.first_datum + site.place.datum) * 4 + static_cast<uint32_t>(draw) +
                                    static_cast<uint32_t>(view.seed >> 32));
  return by_lane<R>([&](int lane) {
    const uint32_t bits = scrambled(scrambled(moment + site.place.slot() + lane) ^ stream);
    return (static_cast<float>(bits >> 9) + 0.5F) * 0x1p-23F;
  });
}

/// Gives `size` when a running product of uniform numbers falls to `limit`, which takes a Poisson time.
template <class R>
WARPFUSE_INLINE R poisson_event(R& product, R factor, R limit, float size) {
  const R next = product * factor;
  product = next <= limit ? 1.0F : next;
  return next <= limit ? splat<R>(size) : 0.0F;
}

template <class R>
WARPFUSE_INLINE void filter(R& synaptic, R raw, float rate) {
  synaptic = synaptic + raw - rate * synaptic;
}

/// Where the tile's sums of one kind lie within a slot of the ring.
WARPFUSE_INLINE int inlet_offset(const LayerPlan& layer, const Place& place, Inlet inlet) {
  return (layer.first_inlet + (place.tile - layer.first_tile) * layer.tile_inlets +
          layer.inlets[static_cast<int>(inlet)]) *
             kLanes +
         place.lane;
}

/// Reads and clears what arrives in the clock's cycle.
template <class R>
WARPFUSE_INLINE Arrivals<IntOf<R>> take_sums(const View& view, const LayerPlan& layer, const Place& place,
                                             const Clock& clock) {
  int32_t* sums = view.inlets_at(place.datum, view.total_cycle(clock));
  const auto take = [&](Inlet inlet) {
    if (layer.inlets[static_cast<int>(inlet)] == kAbsent) return IntOf<R>{};
    IntOf<R>* sum = &lanes_at<R>(sums + inlet_offset(layer, place, inlet));
    const IntOf<R> value = read_shared(sum);
    *sum = IntOf<R>{};
    return value;
  };
  return {take(Inlet::kExcitatory), take(Inlet::kInhibitory), take(Inlet::kModulatory),
          take(Inlet::kMaintenance), take(Inlet::kContext)};
}

template <class R>
WARPFUSE_INLINE Arrivals<R> conductances_of(const Arrivals<IntOf<R>>& sums) {
  constexpr float kUnit = 1 / kConductanceUnits;
  return {to_real(sums.excitatory) * kUnit, to_real(sums.inhibitory) * kUnit,
          to_real(sums.modulatory) * kUnit, to_real(sums.maintenance) * kUnit, to_real(sums.context) * kUnit};
}

template <class R>
WARPFUSE_INLINE Arrivals<R> take_arrivals(const View& view, const LayerPlan& layer, const Place& place,
                                          const Clock& clock) {
  return conductances_of<R>(take_sums<R>(view, layer, place, clock));
}

/// Whether its input, or a sum of its pool, may be out of range. A sum that has wrapped round is negative.
template <class R>
WARPFUSE_INLINE bool overflows(const Arrivals<R>& a, const Neuron<R>& n) {
  const R most =
      larger(larger(larger(a.excitatory, a.inhibitory), larger(a.modulatory, a.maintenance)), a.context);
  const R least =
      smaller(smaller(smaller(a.excitatory, a.inhibitory), smaller(a.modulatory, a.maintenance)), a.context);
  constexpr float kMaxSummary = kMaxConductance * kConductanceUnits / kSummaryUnits;
  return any(!((least >= 0) & (larger(most, magnitude(n.ge_external)) < kMaxConductance) &
               (n.mean_ge + n.mean_gi + n.ca_p < kMaxSummary)));
}

template <class R>
WARPFUSE_INLINE R self_maintenance(const Site& site, Neuron<R>& n) {
  const SelfMaintenanceParams& p = site.params.self_maintenance;
  const auto is_eligible = n.mean_interval >= p.interval.min && n.mean_interval <= p.interval.max;
  if (!any(is_eligible)) return R{};
  R product = n.maintenance_draw;
  const R input = poisson_event(product, uniform<R>(site, Draw::kMaintenance),
                                exponential(-n.mean_interval / p.neurons), p.ge);
  n.maintenance_draw = is_eligible ? product : n.maintenance_draw;
  return is_eligible ? input : 0.0F;
}

/// Sets `ge`. Returns the calcium that voltage-gated channels let in.
template <class R>
WARPFUSE_INLINE R excite(const Site& site, const Arrivals<R>& arrivals, const ExtraExcitation<R>& extra,
                         Neuron<R>& n) {
  const LayerParams& p = site.params;
  const R vm = n.dendrite_vm, opening = nmda_opening(p.nmda, vm), drive = calcium_drive(vm);
  n.g_nmda = p.nmda.ge == 0 ? R{} : nmda(p.nmda, n.nmda_bound, larger(n.ge_raw + extra.raw, 0.0F), opening);
  n.g_maintenance = R{};
  if (site.layer.has(kMaintained)) {
    const R input =
        arrivals.maintenance + (site.layer.has(kSelfMaintained) ? self_maintenance(site, n) : R{});
    n.g_maintenance = nmda(p.maintenance_nmda, n.maintenance_bound, input,
                           nmda_opening(p.maintenance_nmda, vm, p.nmda, opening));
  }
  n.nmda_calcium = nmda(p.learning_nmda, n.learning_nmda_bound, larger(n.ge_raw, 0.0F),
                        nmda_opening(p.learning_nmda, vm, p.nmda, opening)) *
                   (p.learning_nmda.offset == 0 ? drive : calcium_drive(vm + p.learning_nmda.offset));
  n.g_vgcc = p.vgcc.ge == 0 ? R{} : vgcc(p.vgcc, n, drive);

  const R channels = n.g_nmda + n.g_maintenance + n.g_vgcc + extra.synaptic;
  const R clamp = larger(n.clamp, 0.0F) * p.clamp.ge;
  n.ge = larger(p.clamp.adds   ? n.ge_synaptic + clamp + channels
                : n.clamp >= 0 ? clamp
                               : n.ge_synaptic + channels,
                0.0F);
  n.ge_external = extra.sets_external ? extra.external : clamp;
  return -vm * p.vgcc.calcium * n.g_vgcc;
}

/// Sets `gi` and `gk`, and adds noise.
template <class R>
WARPFUSE_INLINE void restrain(const Site& site, const Surroundings& around, Neuron<R>& n) {
  const LayerParams& p = site.params;
  n.gi = around.gi + n.gi_synaptic;
  if (site.layer.has(kNoisy)) {
    filter(
        n.ge_noise,
        poisson_event(n.ge_draw, uniform<R>(site, Draw::kExcitation), splat<R>(p.noise.ge_limit), p.noise.ge),
        p.time.ge_rate);
    filter(
        n.gi_noise,
        poisson_event(n.gi_draw, uniform<R>(site, Draw::kInhibition), splat<R>(p.noise.gi_limit), p.noise.gi),
        p.time.gi_rate);
    n.ge += n.ge_noise, n.gi += n.gi_noise;
  }
  n.gi += p.neuromodulation.ach_disinhibition * larger(1 - site.modulators.ach, 0.0F);
  n.dendrite_gi = splat<R>(dendrite_inhibition(site, around) * p.dendrite.slow_inhibition * around.slow_gi);

  n.g_medium_ahp = medium_ahp(p.medium_ahp, n);
  n.g_ak = ak(p.ak, n);
  n.g_kir = site.layer.has(kKir) ? kir(p.kir, n) : R{};
  n.g_sk = site.layer.has(kSk) ? sk(p.sk, n) : R{};
  n.g_gaba_b = gaba_b(p.gaba_b, n, n.gi);
  n.gk = n.g_medium_ahp + n.g_slow_ahp + n.g_ak + n.g_kir + kna(p.kna, n) + n.g_sk + n.g_gaba_b;
}

template <class R>
WARPFUSE_INLINE void fire(const Site& site, Neuron<R>& n) {
  const View& view = site.view;
  n.spike = crosses_threshold(site.params.spike, n) * real_lanes<R>(site.tile, site.place.lane);
  if (!site.layer.has(kForced)) return;
  const float* forced =
      view.forced_spikes +
      (int64_t{site.place.datum} * view.trial_cycles + site.clock.cycle) * view.tiles * kLanes;
  const R spike = by_lane<R>([&](int lane) { return forced[site.place.slot() + lane]; });
  n.overrides += magnitude(spike - n.spike);
  n.spike = spike;
}

/// What the neuron would learn by now, for each unit of a synapse's trace.
template <class R>
WARPFUSE_INLINE R learning_signal(const Site& site, const Surroundings& around, Neuron<R>& n) {
  const LearningCalciumParams& p = site.params.learning_calcium;
  n.calcium_error = p.potentiation_bias * n.learning_ca_p - n.learning_ca_d;
  n.receiver_rate = receiver_rate(site, around, n);
  n.eligibility_factor =
      site.layer.has(kEligibility) ? larger(1 + p.eligibility_gain * n.eligibility, 0.0F) : splat<R>(1);
  return n.calcium_error * n.receiver_rate * n.eligibility_factor;
}

template <class R>
WARPFUSE_INLINE void time_learning(const Site& site, Neuron<R>& n) {
  const View& view = site.view;
  cascade(site.params.spike_calcium.cascade, n.ge + n.gi, n.total_g_m, n.total_g_p, n.total_g_d);
  const R surge = magnitude(n.total_g_p - n.total_g_d);
  for (int lane = 0; lane < kLanesOf<R>; ++lane) {
    Timing& timing = view.timing(site.place, lane);
    update_timing(site.params.timing, timing, site.clock.cycle, lane_of(surge, lane), lane_of(n.ca_d, lane));
    if (site.clock.cycle != timing.learning_cycle + 1) continue;
    const int bin = view.ring_bin(site.clock, bin_of(timing.learning_cycle));
    view.signal_bins[view.bin_index(site.place, bin) + lane] = lane_of(n.learning_signal, lane);
  }
}

/// The running means and the records that learning reads.
template <class R>
WARPFUSE_INLINE void keep_records(const Site& site, const Surroundings& around, bool is_last, Neuron<R>& n) {
  const LayerParams& p = site.params;
  const int cycle = site.clock.cycle;
  if (cycle >= p.time.settling_cycles) {
    approach(n.settled_ca_p, n.ca_m, p.spike_calcium.cascade.p_rate);
    n.peak_ca_p = larger(n.peak_ca_p, n.settled_ca_p);
  }
  if (site.layer.has(kEligibility))
    approach(n.eligibility, n.ca_d - n.previous_ca_d, p.learning_calcium.eligibility_rate);
  if (is_last || site.layer.has(kTimed)) n.learning_signal = learning_signal(site, around, n);
  if (site.layer.has(kTimed)) time_learning(site, n);
  if (is_last) {
    n.relative_ge = around.max_mean_ge > 0 ? n.mean_ge / around.max_mean_ge : n.mean_ge;
    n.synaptic_calcium = n.magnified_calcium * (1 / kMagnification);
    n.learns = n.ca_d > p.timing.threshold ? splat<R>(1) : 0.0F;
  }
  approach(n.mean_ge, n.ge, p.time.mean_rate);
  approach(n.mean_gi, n.gi_synaptic, p.time.mean_rate);
  approach(n.mean_act, n.act, site.is_plus_phase() ? 3 * p.time.mean_rate : p.time.mean_rate);

  n.calcium_bin = n.magnified_calcium * (1.0F / kBinCycles) + (cycle % kBinCycles == 0 ? R{} : n.calcium_bin);
  if (cycle % kBinCycles == kBinCycles - 1) {
    const int bin = site.view.ring_bin(site.clock, cycle / kBinCycles);
    lanes_at<R>(site.view.calcium_bins + site.view.bin_index(site.place, bin)) = n.calcium_bin;
  }
}

/// For the next cycle's Pulvinar neurons.
template <class R>
WARPFUSE_INLINE void publish_burst(const View& view, const Place& place, uint32_t total_cycle, R burst) {
  lanes_at<R>(view.bursts_at(place.datum, total_cycle) + place.slot()) = burst;
}

/// The variables that are kShown are only all set if the cycle `is_last` of its run. `between_stages` lets a
/// GPU store them as they come and load parameters as they are needed, since all at once do not fit its
/// registers.
template <class R, class Pause = void (*)()>
WARPFUSE_INLINE void update_neuron(
    const Site& site, const Surroundings& around, const Arrivals<R>& arrivals, bool is_last, Neuron<R>& n,
    Pause between_stages = [] {}) {
  const LayerParams& p = site.params;
  if (overflows(arrivals, n)) raise_to(site.view.faults->overflowed_layer, site.tile.layer + 1);
  filter(n.excitation, arrivals.excitatory, p.time.ge_rate);
  filter(n.inhibition, arrivals.inhibitory, p.time.gi_rate);
  if (site.layer.has(kModulated)) filter(n.modulation, arrivals.modulatory, p.time.ge_rate);
  n.ge_raw = arrivals.excitatory;
  n.ge_synaptic = n.ge_base + n.excitation;
  n.gi_synaptic = larger(n.gi_base + n.inhibition, 0.0F);

  const Display<R> display = display_of<R>(site);
  if (display.sets_input) n.ge_raw = display.input, n.ge_synaptic = display.input * p.time.ge_tau;
  const ExtraExcitation<R> extra = shape_excitation(site, around, arrivals, n);
  between_stages();
  const R vgcc_calcium = excite(site, arrivals, extra, n);
  between_stages();
  restrain(site, around, n);
  const float gain = dopamine_gain(p.neuromodulation, site.modulators);
  n.ge *= gain, n.gi *= gain;
  if (p.type == LayerType::kPtPred) n.ge = n.trial_context < 0.05F ? 0.0F : n.ge;

  between_stages();
  update_voltages(p, n);
  fire(site, n);
  update_rate(p, n);
  if (display.sets_act) n.act = display.act;
  between_stages();
  update_calcium(p, n, vgcc_calcium);

  n.burst = n.ca_p;
  if (p.type == LayerType::kSuper && site.is_plus_phase())
    n.burst = n.ca_p < around.burst_threshold ? 0.0F : n.ca_p;
  if (site.layer.has(kDrivesPulvinar))
    publish_burst(site.view, site.place, site.view.total_cycle(site.clock), n.burst);
  if (site.layer.has(kContextual) && site.ends_trial()) take_context(site, arrivals.context, n);
  keep_records(site, around, is_last, n);
  between_stages();
}

/// Where a group's spikes go, and when.
struct Destination {
  WARPFUSE_INLINE int delay() const { return static_cast<int>(bits % (1U << kDelayBits)); }
  WARPFUSE_INLINE int inlet_tile() const { return static_cast<int>(bits >> kDelayBits); }
  /// Within a datum's ring, for what the cycle `total` sends.
  WARPFUSE_INLINE uint32_t ring_tile(const View& view, uint32_t total) const {
    return view.ring_slot(total + delay() + 1) * view.inlet_tiles + inlet_tile();
  }
  WARPFUSE_INLINE int32_t* sums(const View& view, int datum, uint32_t total) const {
    return view.inlets_at(datum, 0) + int64_t{ring_tile(view, total)} * kLanes;
  }
  /// Context is sent once a trial, so as to arrive in its last cycle.
  static WARPFUSE_INLINE int context_delay(const View& view, int cycle) {
    return view.trial_cycles - 2 - cycle;
  }
  WARPFUSE_INLINE bool sends_context(const View& view, int cycle) const {
    return delay() == context_delay(view, cycle);
  }

  uint32_t bits;
};

}  // namespace warpfuse::spike
