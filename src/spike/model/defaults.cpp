#include "spike/model/defaults.h"

#include <algorithm>

namespace warpfuse::spike {
namespace {

void set_decay(LayerParams& p, float activity, float slow_conductances) {
  p.decay.activity = activity;
  p.decay.slow_conductances = slow_conductances;
}

void set_gi(LayerParams& p, float layer, float pool) {
  p.layer_inhibition.gi = layer;
  p.pool_inhibition.gi = pool;
}

/// Of the striatum and the STN.
void set_feedforward_inhibition(LayerParams& p) {
  set_gi(p, 0.5F, 0.5F);
  p.layer_inhibition.feedback = p.pool_inhibition.feedback = 0;
}

/// Of a layer that fires with no input.
void set_tonic(LayerParams& p, float ge, float ge_deviation) {
  p.initial.ge_base = ge;
  p.initial.ge_deviation = ge_deviation;
  p.initial.gi_deviation = 0.1F;
  p.nmda.ge = p.gaba_b.gk = 0;
}

/// Of a layer that keeps nothing from trial to trial.
void set_memoryless(LayerParams& p, float nominal) {
  set_decay(p, 1, 1);
  p.activity.nominal = nominal;
  p.target_activity.rescales = false;
}

void add_cortex_defaults(LayerParams& p, bool has_pools) {
  switch (p.type) {
    case LayerType::kInput:
      p.clamp.ge = 1.5F;
      set_gi(p, 0.9F, 0.9F);
      [[fallthrough]];
    case LayerType::kTarget: p.target_activity.mean_subtraction = 0; break;
    case LayerType::kCt:
      set_decay(p, 0, 0);
      set_gi(p, 2.2F, 2.2F);
      break;
    case LayerType::kPulvinar:
      set_decay(p, 0, 0);
      p.receiver_rate.min_slope = 1;
      break;
    case LayerType::kPtMaint:
      set_decay(p, 0, 0);
      set_gi(p, 2.4F, 2.4F);
      p.decay.on_reward = true;
      p.dendrite.modulation_gain = 1.5F;
      p.gaba_b.gk = p.slow_ahp.gk = 0.01F;
      p.target_activity.rescales = false;
      if (has_pools) p.activity.nominal = 0.02F;
      break;
    case LayerType::kPtPred:
      set_gi(p, 0.8F, 0.8F);
      p.decay.activity = 0.12F;
      p.decay.on_reward = true;
      p.kna.slow.gk = 0.2F;
      p.slow_ahp.gk = 0.1F;
      p.context.gain = 0.05F;
      break;
    default: break;
  }
}

void add_basal_ganglia_defaults(LayerParams& p) {
  switch (p.type) {
    case LayerType::kVsMatrix:
      set_decay(p, 1, 1);
      set_feedforward_inhibition(p);
      p.pool_inhibition.is_on = true;
      p.activity.nominal = 0.25F;
      p.kir.gk = 10;
      p.gaba_b.gk = 0;
      p.dendrite.modulation_gain = 2;
      p.receiver_rate.uses_change = false;
      p.receiver_rate.min_slope = 0.001F;
      p.neuromodulation.dopamine_signs_learning = true;
      p.neuromodulation.dopamine_learning_share = 1;
      p.neuromodulation.ach_disinhibition = 5;
      break;
    case LayerType::kVsPatch:
      set_memoryless(p, 0.2F);
      set_feedforward_inhibition(p);
      p.pool_inhibition.is_on = true;
      p.decay.calcium = 1;
      p.receiver_rate.uses_change = false;
      p.receiver_rate.min_slope = 0.01F;
      p.target_activity.gi_base = 0.5F;
      p.neuromodulation.dopamine_signs_learning = true;
      p.neuromodulation.ach_learning_share = 0.8F;
      break;
    case LayerType::kVsGated:
      set_decay(p, 1, 1);
      p.activity.nominal = 0.5F;
      break;
    case LayerType::kStn:
      set_decay(p, 0, 0);
      set_tonic(p, 0.1F, 0.1F);
      set_feedforward_inhibition(p);
      p.activity.nominal = 0.15F;
      p.decay.calcium = 1;
      p.dendrite.slow_inhibition = 0;
      p.sk.gk = 2;
      p.kir.gk = 10;
      break;
    case LayerType::kGp:
      set_decay(p, 0, 1);
      set_tonic(p, 0.4F, 0.2F);
      p.activity.nominal = 1;
      p.layer_inhibition.is_on = false;
      break;
    case LayerType::kBgThal:
      set_gi(p, 0.6F, 0.6F);
      p.decay.activity = 1;
      p.dendrite.slow_inhibition = 0;
      p.neuromodulation.ach_disinhibition = 1;
      break;
    default: break;
  }
}

void add_rubicon_defaults(LayerParams& p) {
  switch (p.type) {
    case LayerType::kBla:  // Those of acquisition, not of extinction
      set_gi(p, 2, 1);
      p.pool_inhibition.is_on = true;
      p.activity.nominal = 0.025F;
      p.dendrite.slow_inhibition = 0;
      p.receiver_rate.min_slope = 1;
      p.receiver_rate.min_change = 0.01F;
      p.target_activity.rescales = false;
      p.context.gain = 0.1F;
      p.neuromodulation = {.dopamine_gain = 0.5F,
                           .dopamine_learning_share = 0.5F,
                           .ach_learning_share = 1,
                           .burst_gain = 0.2F,
                           .dip_gain = 0};
      break;
    case LayerType::kCem:
      set_memoryless(p, 0.15F);
      set_gi(p, 0.5F, 0.3F);
      p.pool_inhibition.is_on = true;
      p.dendrite.slow_inhibition = 0;
      p.receiver_rate.min_slope = 1;
      break;
    case LayerType::kDrives:
    case LayerType::kUs:
      set_memoryless(p, p.type == LayerType::kUs ? 0.05F : 0.01F);
      p.layer_inhibition.is_on = false;
      p.pool_inhibition.is_on = true;
      p.pool_inhibition.gi = 0.5F;
      p.code.min_act = 0.2F;
      p.code.width = {0.08F, 0.12F};
      break;
    case LayerType::kUrgency:
      set_memoryless(p, 0.2F);
      p.layer_inhibition.gi = 0.5F;
      p.code.min_act = 0;
      break;
    case LayerType::kPv:
      set_memoryless(p, 0.2F);
      p.code.ge = 0.4F;
      break;
    case LayerType::kLdt:
      set_memoryless(p, 0.1F);
      p.decay.calcium = 1;
      break;
    default: break;
  }
}

/// Of the pathways that dopamine trains.
void set_without_slow_weights(PathParams& p, float mean, float spread, float rate) {
  p.initial = {.slow_share = 0, .mean = mean, .spread = spread, .is_symmetric = false};
  p.slow.adapts = false;
  p.learning.base_rate = rate;
}

}  // namespace

LayerParams default_params(const Layer& layer, const Schedule& schedule) {
  LayerParams p = {.type = layer.params.type};
  p.context.decay_tau *=
      static_cast<float>(schedule.trial_cycles()) / static_cast<float>(Schedule().trial_cycles());
  p.timing.coincidence_cycles = std::min(p.timing.coincidence_cycles, schedule.trial_cycles());
  add_cortex_defaults(p, layer.shape.size() == 4);
  add_basal_ganglia_defaults(p);
  add_rubicon_defaults(p);
  return p;
}

PathParams default_params(PathType type) {
  PathParams p = {.type = type};
  switch (type) {
    case PathType::kForward:
    case PathType::kLateral: break;
    case PathType::kBack: p.relative_strength = 0.1F; break;
    case PathType::kInhib:
      p.inlet = Inlet::kInhibitory;
      p.slow.adapts = false;
      break;
    case PathType::kCtCtxt: p.inlet = Inlet::kContext; break;
    case PathType::kBla:
      set_without_slow_weights(p, 0.1F, 0.05F, 0.02F);
      p.slow.sigmoid_gain = 1;
      break;
    case PathType::kVsPatch:
      set_without_slow_weights(p, 0.5F, 0.25F, 0.02F);
      p.slow.sigmoid_gain = 1;
      p.absolute_strength = 4;
      break;
    case PathType::kVsMatrix:
      set_without_slow_weights(p, 0.5F, 0.4F, 0.01F);
      p.learning.threshold = 0.1F;
      break;
  }
  return p;
}

LayerParams unlisted_params(LayerType type) {
  LayerParams p = {.type = type};
  if (type == LayerType::kPulvinar) p.pulvinar.driver = 0;
  if (type == LayerType::kLdt) std::ranges::fill(p.ldt.sources, 0);
  if (type == LayerType::kVsMatrix) {
    p.striatum.partner = 0;
    std::ranges::fill(p.striatum.thalami, 0);
  }
  return p;
}

}  // namespace warpfuse::spike
