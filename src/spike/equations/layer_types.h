// What sets the types of layer apart within a cycle. A type has a case in those of these functions where it
// differs from a plain layer.
#pragma once

#include "spike/equations/calcium.h"
#include "spike/equations/pools.h"

namespace warpfuse::spike {

/// Whether the activity of its neurons is held to their targets.
WARPFUSE_INLINE bool is_rescaled(const LayerParams& p) {
  return p.type != LayerType::kInput && !is_taught(p.type) && p.target_activity.rescales;
}

/// Where and when some neurons are. `View::layer_params` is not read within a cycle, so that a kernel can
/// supply parameters that are mostly constants.
struct Site {
  WARPFUSE_INLINE bool is_plus_phase() const { return clock.cycle >= view.minus_cycles; }
  WARPFUSE_INLINE bool ends_trial() const { return clock.cycle == view.trial_cycles - 1; }
  /// From 0, or -1 in a layer that has none.
  WARPFUSE_INLINE int pool_number() const { return tile.pool - layer.first_pool - 1; }

  const View& view;
  const LayerParams& params;
  const LayerPlan& layer;
  const TilePlan& tile;
  const Modulators& modulators;
  Place place;
  Clock clock;
};

/// Within their pool.
template <class R>
WARPFUSE_INLINE R unit_numbers(const TilePlan& tile, int first_lane) {
  return static_cast<float>(tile.first_unit + first_lane) +
         by_lane<R>([](int lane) { return static_cast<float>(lane); });
}

/// 1, or 0 for padding.
template <class R>
WARPFUSE_INLINE R real_lanes(const TilePlan& tile, int first_lane) {
  return unit_numbers<R>(tile, first_lane) < static_cast<float>(tile.first_unit + tile.units) ? splat<R>(1)
                                                                                              : 0.0F;
}

template <class R>
WARPFUSE_INLINE R bump(const PopulationCode& code, R unit, int units, float value) {
  const float span = code.range.max - code.range.min, inside = clamped(value, code.range.min, code.range.max);
  const float share = (inside - code.range.min) / span;
  const float height = code.min_act < 1 ? code.min_act + share * (1 - code.min_act) : 1;
  const float width = code.width.min + share * larger(code.width.max - code.width.min, 0.0F);
  const R centre = code.range.min + span / static_cast<float>(larger(units - 1, 1)) * unit;
  const R distance = (centre - (code.clips ? inside : value)) * (1 / (span * width));
  return height * exponential(-distance * distance);
}

/// What a layer that only shows a modulator has in the place of its input and of its activity.
template <class R>
struct Display {
  bool sets_input;
  bool sets_act;
  R input;
  R act;
};

template <class R>
WARPFUSE_INLINE Display<R> display_of(const Site& site) {
  const LayerParams& p = site.params;
  const Modulators& m = site.modulators;
  const R unit = unit_numbers<R>(site.tile, site.place.lane);
  const Valence valence = p.neuromodulation.valence;
  const bool is_rewarded = m.has_reward > 0;
  bool sets_input = true, sets_act = true;
  float value = 0;
  switch (p.type) {
    case LayerType::kVsGated:
      value = site.pool_number() < 0 ? m.just_gated : m.has_gated;
      return {true, true, splat<R>(magnitude(value)), splat<R>(value)};
    case LayerType::kLhb: {
      const R act = unit == 0 ? splat<R>(m.lhb_dip) : m.lhb_burst;
      // As in emer/axon, the dip excites a neuron only if that is the first of the whole network.
      return {true, true, 0.2F * magnitude(site.place.tile == 0 ? act : splat<R>(m.lhb_burst)), act};
    }
    case LayerType::kLdt: return {true, true, splat<R>(0.4F * m.ach), splat<R>(m.raw_ach)};
    case LayerType::kVta:
      return {true, true, splat<R>(p.vta.tonic_ge * (1 + m.vta_dopamine)), splat<R>(m.vta_dopamine)};
    case LayerType::kDrives: value = m.drives[site.pool_number()]; break;
    case LayerType::kUrgency: value = m.urgency; break;
    case LayerType::kUs:
      value = (valence == Valence::kPositive   ? m.positive_outcomes
               : valence == Valence::kNegative ? m.negative_outcomes
                                               : m.costs)[site.pool_number()];
      sets_input = sets_act =
          p.neuromodulation.receptor == DopamineReceptor::kD1 ||
          (p.neuromodulation.receptor == DopamineReceptor::kD2 && is_rewarded && site.is_plus_phase());
      break;
    case LayerType::kPv:
      value = valence == Valence::kPositive ? m.positive_value : m.negative_value;
      sets_act = is_rewarded, sets_input = is_rewarded && site.is_plus_phase();
      break;
    default: return {false, false, R{}, R{}};
  }
  const bool is_value = p.type == LayerType::kPv;
  if (!is_value && value <= 0) return {sets_input, sets_act, splat<R>(value), splat<R>(value)};
  const R act = bump(p.code, unit, is_value ? site.layer.units : site.layer.pool_units, value);
  return {sets_input, sets_act, p.code.ge * act, act};
}

WARPFUSE_INLINE bool extinguishes(const NeuromodulationParams& p) {
  return p.valence == Valence::kPositive
             ? p.receptor == DopamineReceptor::kD2
             : p.valence == Valence::kNegative && p.receptor == DopamineReceptor::kD1;
}

/// What arrives in one cycle, by Inlet.
template <class R>
struct Arrivals {
  R excitatory;
  R inhibitory;
  R modulatory;
  R maintenance;
  R context;
};

/// Excitation beside `ge_raw` and `ge_synaptic`.
template <class R>
struct ExtraExcitation {
  /// For NMDA channels, and for the neuron's conductance.
  R raw;
  R synaptic;
  /// For the pool's inhibition, in the place of a clamp's.
  bool sets_external;
  R external;
};

template <class R>
WARPFUSE_INLINE R add_steady_input(const LayerParams& p, Neuron<R>& n, R input) {
  n.ge_raw += input;
  n.ge_synaptic += input * p.time.ge_tau;
  return input * p.time.ge_tau;
}

/// Changes `ge_raw` and `ge_synaptic` by context, drivers and modulatory pathways.
template <class R>
WARPFUSE_INLINE ExtraExcitation<R> shape_excitation(const Site& site, const Surroundings& around,
                                                    const Arrivals<R>& arrivals, Neuron<R>& n) {
  const LayerParams& p = site.params;
  const DendriteParams& dendrite = p.dendrite;
  const R modulation = site.layer.has(kModulated) ? n.modulation : R{};
  ExtraExcitation<R> extra{.sets_external = true};
  switch (p.type) {
    case LayerType::kCt:
    case LayerType::kPtPred:
      extra.external = add_steady_input(p, n, p.context.gain * n.context);
      n.context -= p.context.decay_rate * n.context;
      break;
    case LayerType::kPulvinar:
      if (site.is_plus_phase()) {
        const float* bursts = site.view.bursts_at(site.place.datum, site.view.total_cycle(site.clock) - 1);
        const int* drivers = site.view.driver_slots + site.place.slot();
        n.ge_raw *= around.undriven_share, n.ge_synaptic *= around.undriven_share;
        add_steady_input(p, n, p.pulvinar.drive * by_lane<R>([&](int lane) {
                                 return read_shared(bursts + drivers[lane]);
                               }));
        extra.external = n.ge_synaptic;
      }
      break;
    case LayerType::kPtMaint: {
      // The thalamus gates all other input, and is input itself.
      const float gain = dendrite.modulation_gain * (dendrite.modulation_needs_ach ? site.modulators.ach : 1);
      extra.raw = gain * arrivals.modulatory, extra.synaptic = gain * modulation + dendrite.modulation_base;
      n.ge_raw *= extra.synaptic, n.ge_synaptic *= extra.synaptic;
      if (p.self_maintenance.is_on) extra.external = p.self_maintenance.inhibition * arrivals.maintenance;
      return extra;
    }
    case LayerType::kBla: {
      const float dip = larger(-site.modulators.dopamine, 0.0F);
      if (extinguishes(p.neuromodulation))
        extra.external = add_steady_input(p, n, dip * p.context.gain * n.trial_context);
      extra.raw = dip * dendrite.modulation_gain * arrivals.modulatory;
      extra.synaptic = dip * dendrite.modulation_gain * modulation;
      return extra;
    }
    default: extra.sets_external = false;
  }
  if (dendrite.is_modulated) {
    const R gate = smaller(dendrite.modulation_base + dendrite.modulation_gain * modulation, 1.0F);
    n.ge_raw *= gate, n.ge_synaptic *= gate;
  }
  return extra;
}

/// The share of the pool's slow inhibition that also reaches the dendrite.
WARPFUSE_INLINE float dendrite_inhibition(const Site& site, const Surroundings& around) {
  const LayerType type = site.params.type;
  if (type == LayerType::kPulvinar && site.is_plus_phase()) return around.undriven_share;
  return type == LayerType::kInput || is_taught(type) ? 0 : 1;
}

WARPFUSE_INLINE bool keeps_context(LayerType type) {
  return type == LayerType::kCt || type == LayerType::kPtPred || type == LayerType::kBla;
}

/// In a trial's last cycle, when context arrives for the next.
template <class R>
WARPFUSE_INLINE void take_context(const Site& site, R arriving, Neuron<R>& n) {
  if (site.params.type != LayerType::kBla) {
    n.trial_context = n.context = site.params.context.decay_tau == 0 ? arriving : n.context + arriving;
  } else if (site.modulators.has_reward > 0) {
    n.trial_context = n.context = R{};
  } else if (site.modulators.ach > 0.1F) {
    n.trial_context = n.context = arriving;
  }
}

template <class R>
WARPFUSE_INLINE R receiver_rate(const Site& site, const Surroundings& around, const Neuron<R>& n) {
  const LayerParams& p = site.params;
  const Modulators& m = site.modulators;
  if (p.type == LayerType::kVsPatch)
    return rate_by_activity(p.receiver_rate, n.previous_ca_d, 1) *
           rate_by_modulators(p.neuromodulation, m.reward_error, m.ach);
  const R by_activity = rate_by_activity(p.receiver_rate, n.ca_d, around.max_ca_d);
  const float by_modulators = rate_by_modulators(p.neuromodulation, m.dopamine, m.ach);
  if (p.type == LayerType::kVsMatrix) return m.has_reward > 0 ? splat<R>(by_modulators) : by_activity;
  const bool is_bla = p.type == LayerType::kBla;
  // The first pool stands for curiosity, and acquires nothing.
  if (is_bla && !extinguishes(p.neuromodulation) && site.pool_number() <= 0) return R{};
  return by_activity * rate_by_change(p.receiver_rate, n.ca_p, is_bla ? n.previous_ca_d : n.ca_d) *
         by_modulators;
}

}  // namespace warpfuse::spike
