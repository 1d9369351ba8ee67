// What a pool does in a cycle: it sums its neurons, works out their inhibition, and perhaps sets a modulator.
#pragma once

#include "spike/equations/view.h"

namespace warpfuse::spike {

inline constexpr float kSummaryUnits = 1 << 20;

/// Each neuron's share is truncated to an integer, so that the order of summing does not matter.
template <class Int>
struct PoolSums {
  Int input;
  Int external;
  Int spikes;
  Int mean[kSummaries];
  Int max[kSummaries];
};

// Cycles feed on few of the summaries. The others are only made for a cycle that `is_last` of its run.
WARPFUSE_INLINE constexpr bool needs_mean(int summary, bool is_last) { return is_last || summary == kCaP; }
WARPFUSE_INLINE constexpr bool needs_max(int summary, bool is_last) { return is_last || summary <= kCaD; }

/// `input` is the excitation that is arriving. `is_real` is 0 for padding and otherwise 1.
template <class R>
WARPFUSE_INLINE void add_neuron(PoolSums<IntOf<R>>& sums, const Neuron<R>& n, R input, R is_real,
                                float inverse_units, bool is_last) {
  const R share = is_real * inverse_units;
  sums.input += truncated(input * (share * kConductanceUnits));
  sums.external += truncated(n.ge_external * (share * kConductanceUnits));
  sums.spikes += truncated(n.spike);
  const R values[kSummaries] = {n.ca_p, n.ca_d, n.peak_ca_p, n.act, n.mean_ge, n.mean_gi};
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kSummaries; ++i) {
    if (!needs_max(i, is_last)) continue;
    const R value = magnitude(values[i]);
    if (needs_mean(i, is_last)) sums.mean[i] += truncated(value * (share * kSummaryUnits));
    sums.max[i] = larger(sums.max[i], truncated(value * (is_real * kSummaryUnits)));
  }
}

/// Sums only wrap in a cycle that is reported as an overflow.
WARPFUSE_INLINE int32_t wrapping_sum(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

WARPFUSE_INLINE void merge(PoolSums<int32_t>& sums, const PoolSums<int32_t>& more) {
  sums.input = wrapping_sum(sums.input, more.input);
  sums.external = wrapping_sum(sums.external, more.external);
  sums.spikes += more.spikes;
  for (int i = 0; i < kSummaries; ++i)
    sums.mean[i] = wrapping_sum(sums.mean[i], more.mean[i]), sums.max[i] = larger(sums.max[i], more.max[i]);
}

WARPFUSE_INLINE void summarize(Summaries& now, const PoolSums<int32_t>& sums, bool is_last) {
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kSummaries; ++i) {
    if (needs_mean(i, is_last)) now.mean[i] = static_cast<float>(sums.mean[i]) * (1 / kSummaryUnits);
    if (needs_max(i, is_last)) now.max[i] = static_cast<float>(sums.max[i]) * (1 / kSummaryUnits);
  }
}

/// Fast inhibition follows the pool's input and its spikes, and slow inhibition builds up with its spikes.
WARPFUSE_INLINE void inhibit(const InhibitionParams& p, Inhibition& s, const PoolSums<int32_t>& sums,
                             int units) {
  if (!p.is_on) {
    s = {};
    return;
  }
  s.input = static_cast<float>(sums.input) * (1 / kConductanceUnits);
  s.external = static_cast<float>(sums.external) * (1 / kConductanceUnits);
  s.spike_share = static_cast<float>(sums.spikes) / static_cast<float>(units);
  approach(s.mean_input, s.input, p.input_mean_rate);
  s.fast = s.fast + (s.input + p.feedback * s.spike_share) - p.fast_rate * s.fast;
  approach(s.slow, s.facilitation * s.spike_share, p.slow_rate);
  s.facilitation += s.spike_share * (1 - s.facilitation) - p.facilitation_rate * s.facilitation;
  const bool follows_clamp = s.is_clamped > 0 && s.external > p.min_clamp;
  const float fast = s.external + (follows_clamp ? 0 : larger(s.fast - p.fast_threshold, 0.0F));
  s.slow_gi = p.gi * p.slow_gain * s.slow;
  s.own_gi = p.gi * fast + s.slow_gi + p.previous_input_gain * s.previous_mean_input;
}

/// The first half of a pool's cycle, which needs no other pool.
WARPFUSE_INLINE void update_pool(const LayerParams& p, bool is_whole_layer, int units, Pool& pool,
                                 const PoolSums<int32_t>& sums, int cycle, bool is_last) {
  summarize(pool.now, sums, is_last);
  // A copy, which a GPU's threads can choose word by word without parting ways.
  InhibitionParams inhibition = p.pool_inhibition;
  if (is_whole_layer) inhibition = p.layer_inhibition;
  inhibit(inhibition, pool.inhibition, sums, units);
  if (cycle >= p.time.settling_cycles && pool.response_cycle <= 0 &&
      pool.now.max[kCaP] > p.activity.response_threshold)
    pool.response_cycle = static_cast<float>(cycle);
}

/// All that a neuron needs of its pool, its layer and other layers.
struct Surroundings {
  float gi;
  float slow_gi;
  float burst_threshold;
  float max_ca_d;
  float max_mean_ge;
  /// How much of its own input a Pulvinar neuron keeps while its driver is active. Others ignore it.
  float undriven_share;
};

/// The other layers that `surroundings_of` and `modulate` ask `whole` for. A GPU's block only has those.
template <class Visit>
WARPFUSE_INLINE void for_each_layer_read(const LayerParams& p, Visit visit) {
  const auto read = [&](int layer) {
    if (layer != kNoLayer) visit(layer);
  };
  for (const int rival : p.rivals) read(rival);
  if (p.type == LayerType::kPulvinar) read(p.pulvinar.driver);
  for (const int source : p.ldt.sources) read(p.type == LayerType::kLdt ? source : kNoLayer);
}

/// The second half. `whole(layer)` gives the Pool of a layer as a whole, after its first half.
template <class Whole>
WARPFUSE_INLINE Surroundings surroundings_of(const LayerParams& p, int layer, bool is_whole_layer, Pool& pool,
                                             float gi_factor, Whole whole) {
  const Pool& own = whole(layer);
  float gi = pool.inhibition.own_gi;
  if (is_whole_layer || p.layer_inhibition.is_on) {
    gi = larger(gi, own.inhibition.own_gi);
    WARPFUSE_UNROLL_ON_BOTH
    for (const int rival : p.rivals)
      gi = larger(gi, whole(rival == kNoLayer ? layer : rival).inhibition.own_gi);
  }
  pool.inhibition.gi = gi;
  const float mean = own.now.mean[kCaP], max = own.now.max[kCaP];
  const float drive = whole(p.type == LayerType::kPulvinar ? p.pulvinar.driver : layer).now.max[kCaP];
  return {gi_factor * gi,
          pool.inhibition.slow_gi,
          larger(mean + p.burst.relative_threshold * (max - mean), p.burst.threshold),
          own.now.max[kCaD],
          own.now.max[kMeanGe],
          1 - smaller(drive / p.pulvinar.full_drive_activity, 1.0F)};
}

/// Acetylcholine marks what is salient: a reward, or a new stimulus while no goal is held, or urgency.
template <class Whole>
WARPFUSE_INLINE void release_ach(const LayerParams& p, Modulators& m, Whole whole) {
  float salience = 0;
  WARPFUSE_UNROLL_ON_BOTH
  for (const int source : p.ldt.sources) {
    if (source == kNoLayer) continue;
    const float activity = whole(source).now.mean[kCaP], threshold = p.ldt.source_threshold;
    salience = larger(salience, threshold <= 0 ? activity : activity >= threshold ? 1.0F : 0.0F);
  }
  salience *= 1 - smaller(p.ldt.maintenance_inhibition * m.goal_maintenance, 1.0F);
  m.raw_ach = m.has_reward > 0 ? 1 : larger(salience, m.urgency);
  m.ach = m.raw_ach > m.ach ? m.raw_ach : m.ach + p.time.mean_rate * (m.raw_ach - m.ach);
}

/// Dopamine is the habenula's at a reward, and otherwise what the amygdala makes of a salient cue.
WARPFUSE_INLINE void release_dopamine(const VtaParams& p, Modulators& m) {
  float cue = m.cem_positive - m.cem_negative;
  if (cue > 0) cue = larger(cue - m.expected_reward, 0.0F);
  const float salience = m.ach >= p.ach_threshold ? m.ach : 0;
  m.dopamine = m.vta_dopamine = m.has_reward > 0 ? p.lhb_gain * m.lhb_dopamine : salience * p.cem_gain * cue;
}

WARPFUSE_INLINE bool modulates(LayerType type) {
  return type == LayerType::kVta || type == LayerType::kLdt || type == LayerType::kCem;
}

/// For each such layer in turn, after the cycle's neurons have read the modulators.
template <class Whole>
WARPFUSE_INLINE void modulate(const LayerParams& p, int layer, Modulators& m, Whole whole) {
  if (p.type == LayerType::kVta) release_dopamine(p.vta, m);
  if (p.type == LayerType::kLdt) release_ach(p, m, whole);
  if (p.type == LayerType::kCem)
    (p.neuromodulation.valence == Valence::kPositive ? m.cem_positive : m.cem_negative) =
        whole(layer).now.max[kCaD];
}

}  // namespace warpfuse::spike
