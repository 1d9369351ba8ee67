// Every step is in single precision and in emer/axon's order, so that the results are its own to the last
// bit, except where it approximates an exponential.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "spike/model/check.h"
#include "spike/model/connections.h"

namespace warpfuse::spike {
namespace {

float rounded_exp(float x) { return static_cast<float>(std::exp(double{x})); }

void derive_rates(TimeParams& p) {
  p.vm_rate = p.step / p.capacitance;
  p.dendrite_rate = p.step / p.dendrite_capacitance;
  p.vm_step_share = 1 / static_cast<float>(p.vm_steps);
  p.ge_rate = p.step / p.ge_tau;
  p.gi_rate = p.step / p.gi_tau;
  p.mean_rate = p.step / p.mean_tau;
  p.long_mean_rate = 1 / p.long_mean_tau;
  p.max_current = p.capacitance * 100;
}

template <class Gate>
void derive_rise_and_decay(Gate& p) {
  p.rise_rate = 1 / p.rise_tau;
  p.decay_rate = 1 / p.decay_tau;
}

void derive_rates(NmdaParams& p) {
  constexpr float kHalfBlockMillimolar = 3.57F;
  p.rate = 1 / p.tau;
  p.block = p.magnesium / kHalfBlockMillimolar;
}

void derive_rates(InhibitionParams& p) {
  p.fast_rate = 1 / p.fast_tau;
  p.facilitation_rate = 1 / p.facilitation_tau;
  p.slow_rate = 1 / p.slow_tau;
  p.input_mean_rate = 1 / p.input_mean_tau;
}

void derive_rates(CascadeParams& p) {
  p.m_rate = 1 / p.m_tau;
  p.p_rate = 1 / p.p_tau;
  p.d_rate = 1 / p.d_tau;
}

/// What makes the difference of two exponentials peak at 1.
float peak_factor(float rise_tau, float decay_tau) {
  if (rise_tau == decay_tau) return std::numbers::e_v<float>;
  return static_cast<float>(
      std::pow(double{decay_tau / rise_tau}, double{rise_tau / (decay_tau - rise_tau)}));
}

void derive_channels(LayerParams& p) {
  constexpr float kRestingVm = -70;
  p.noise.ge_limit = rounded_exp(-1000 / p.noise.ge_hz);
  p.noise.gi_limit = rounded_exp(-1000 / p.noise.gi_hz);
  p.medium_ahp.min_rate = 1 / p.medium_ahp.max_tau;
  p.slow_ahp.calcium_rate = 1 / p.slow_ahp.calcium_tau;
  derive_rise_and_decay(p.kna.medium);
  derive_rise_and_decay(p.kna.slow);
  p.kir.resting = 1 / (1 + rounded_exp((kRestingVm - p.kir.open_offset) / p.kir.open_slope));
  derive_rates(p.nmda);
  derive_rates(p.maintenance_nmda);
  derive_rise_and_decay(p.gaba_b);
  p.gaba_b.peak_factor = peak_factor(p.gaba_b.rise_tau, p.gaba_b.decay_tau);
  derive_rise_and_decay(p.sk);
  p.sk.release_rate = 1 / p.sk.release_tau;
  p.sk.refill_rate = 1 / p.sk.refill_tau;
}

void derive_learning(LayerParams& p) {
  p.spike_calcium.synaptic_rate = 1 / p.spike_calcium.synaptic_tau;
  derive_rates(p.spike_calcium.cascade);
  p.learning_calcium.vgcc_rate = 1 / p.learning_calcium.vgcc_tau;
  p.learning_calcium.eligibility_rate = 1 / p.learning_calcium.eligibility_tau;
  p.learning_calcium.inverse_norm = 1 / p.learning_calcium.norm;
  derive_rates(p.learning_calcium.cascade);
  derive_rates(p.learning_nmda);
  p.timing.surge_rate = 1 / p.timing.surge_tau;
  if (p.type == LayerType::kCt || p.type == LayerType::kPtPred) p.timing.is_on = false;
}

void derive_layer(Layer& layer) {
  LayerParams& p = layer.params;
  p.spike.interval_rate = 1 / p.spike.interval_tau;
  p.spike.reset_rate = 1 / p.spike.reset_tau;
  derive_rates(p.time);
  derive_channels(p);
  derive_rates(p.layer_inhibition);
  derive_rates(p.pool_inhibition);
  if (layer.pools() == 0) p.pool_inhibition.is_on = false;
  derive_learning(p);
  p.context.decay_rate = p.context.decay_tau > 0 ? 1 / p.context.decay_tau : 0;
}

/// How many of a receiver's senders are expected to be active.
float active_senders(const Model& model, const Path& path) {
  // A receiver that sees only part of a layer may see more than its share of the activity.
  constexpr float kMargin = 2;
  const Layer& sender = model.layers[path.sender];
  const auto active_among = [&](float units) {
    return std::max(std::round(sender.params.activity.nominal * units), 1.0F);
  };
  const auto units = static_cast<float>(sender.units());
  const double mean_seen =
      static_cast<double>(count_synapses(model, path)) / model.layers[path.receiver].units();
  const float seen = std::max(static_cast<float>(mean_seen), 1.0F);
  if (seen == units) return active_among(units);
  return std::min({active_among(seen) + kMargin, active_among(units), std::floor(seen)});
}

/// Relative strengths share out what a layer gets through one inlet. Context counts as excitation.
size_t strength_group(const Path& path) {
  const Inlet inlet = path.params.inlet == Inlet::kContext ? Inlet::kExcitatory : path.params.inlet;
  return static_cast<size_t>(path.receiver) * kInlets + static_cast<size_t>(inlet) % kInlets;
}

}  // namespace

void derive(Model& model) {
  check_structure(model);
  for (Layer& layer : model.layers) {
    derive_layer(layer);
    layer.params.dendrite.is_modulated = false;
  }

  std::vector<float> total_strengths(model.layers.size() * kInlets);
  for (Path& path : model.paths) {
    PathParams& p = path.params;
    LayerParams& receiver = model.layers[path.receiver].params;
    if (p.type == PathType::kInhib) p.inlet = Inlet::kInhibitory;
    if (p.type == PathType::kCtCtxt) p.inlet = Inlet::kContext;
    if (p.inlet == Inlet::kModulatory) receiver.dendrite.is_modulated = true;
    if (is_taught(receiver.type)) p.initial.slow_share = 0;
    p.learning.rate = p.learning.modulation * p.learning.schedule * p.learning.base_rate;
    p.learning.trace_rate = 1 / p.learning.trace_tau;
    total_strengths[strength_group(path)] += p.relative_strength;
  }
  for (Path& path : model.paths) {
    PathParams& p = path.params;
    const float total = total_strengths[strength_group(path)];
    p.scale =
        total > 0 ? p.absolute_strength * p.relative_strength * (1 / active_senders(model, path)) / total : 0;
  }
}

}  // namespace warpfuse::spike
