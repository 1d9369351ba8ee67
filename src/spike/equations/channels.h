// The ion channels. Each takes its state one cycle on, and gives its conductance.
#pragma once

#include "spike/equations/variables.h"
#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

/// z / (e^z - 1), the shape of a current that flows more easily one way.
template <class R>
WARPFUSE_INLINE R rectified(R z) {
  return magnitude(z) < 0.04F ? 1 + z * (z * (1.0F / 12) - 0.5F) : z / (exponential(z) - 1);
}

template <class R>
WARPFUSE_INLINE R calcium_drive(R vm) {
  constexpr float kSteepness = 0.0756F;
  return magnitude(vm) < 0.5F ? 1 / (kSteepness + kSteepness * 0.0378F * vm)
                              : vm / (exponential(kSteepness * vm) - 1);
}

/// How far magnesium lets an NMDA channel conduct.
template <class R>
WARPFUSE_INLINE R nmda_opening(const NmdaParams& p, R vm) {
  const R v = vm + p.offset;
  return larger(-v, 0.0F) / (1 + p.block * exponential(-0.062F * v));
}

/// The same, where `known` is already that of `other`.
template <class R>
WARPFUSE_INLINE R nmda_opening(const NmdaParams& p, R vm, const NmdaParams& other, R known) {
  return p.offset == other.offset && p.block == other.block ? known : nmda_opening(p, vm);
}

template <class R>
WARPFUSE_INLINE R nmda(const NmdaParams& p, R& bound, R glutamate, R opening) {
  bound = bound + glutamate - p.rate * bound;
  return p.ge * opening * bound;
}

template <class R>
WARPFUSE_INLINE R vgcc(const VgccParams& p, Neuron<R>& n, R drive) {
  const R v = n.dendrite_vm, g = p.ge * drive * n.vgcc_open * n.vgcc_open * n.vgcc_open * n.vgcc_available;
  approach(n.vgcc_open, v < -60 ? 0.0F : v > -10 ? 1.0F : sigmoid(v + 37), 1 / 3.6F);
  approach(n.vgcc_available, v < -50 ? 1.0F : v > -10 ? 0.0F : sigmoid(-2 * (v + 41)), 1 / 29.0F);
  return g;
}

/// Its gate opens at the rate rectified(-z), which is rectified(z) + z, and closes at rectified(z).
template <class R>
WARPFUSE_INLINE R medium_ahp(const MediumAhpParams& p, Neuron<R>& n) {
  const R z = (n.vm - p.offset) * (1 / p.slope), closing = rectified(z), opening = closing + z;
  n.medium_ahp_open +=
      p.temperature_factor * p.min_rate * p.slope * (opening - (opening + closing) * n.medium_ahp_open);
  return p.temperature_factor * p.gk * n.medium_ahp_open;
}

/// Once a trial. Its gate is of the same kind, and settles at once.
template <class R>
WARPFUSE_INLINE R slow_ahp(const SlowAhpParams& p, Neuron<R>& n) {
  n.slow_ahp_open = sigmoid((n.slow_ahp_calcium - p.offset) / p.slope);
  approach(n.slow_ahp_calcium, n.ca_d, p.calcium_rate);
  return p.gk * n.slow_ahp_open;
}

template <class R>
WARPFUSE_INLINE R ak(const AkParams& p, const Neuron<R>& n) {
  return p.gk * p.height * sigmoid(p.steepness * (smaller(n.dendrite_vm, p.max_vm) + p.offset));
}

template <class R>
WARPFUSE_INLINE R kir(const KirParams& p, Neuron<R>& n) {
  const R g = p.gk * n.kir_open;
  const R rate = 0.1F * exponential((p.rise_offset - n.vm) / p.rise_slope) +
                 0.27F * sigmoid((n.vm - p.decay_offset) / p.decay_slope);
  approach(n.kir_open, sigmoid((p.open_offset - n.vm) / p.open_slope), rate * (1.0F / 3));
  return g;
}

template <class R>
WARPFUSE_INLINE void sodium_gate(const SodiumGateParams& p, R& g, R spike) {
  g = p.is_on ? g + (spike > 0 ? p.rise_rate * (p.gk - g) : -p.decay_rate * g) : R{};
}

template <class R>
WARPFUSE_INLINE R kna(const KnaParams& p, Neuron<R>& n) {
  if (!p.is_on) return R{};
  sodium_gate(p.medium, n.g_kna_medium, n.spike);
  if (!p.slow_steps_by_trial) sodium_gate(p.slow, n.g_kna_slow, n.spike);
  return n.g_kna_medium + n.g_kna_slow;
}

/// A spike releases stored calcium, and the store refills only while the neuron is quiet.
template <class R>
WARPFUSE_INLINE R sk(const SkParams& p, Neuron<R>& n) {
  const R level = n.released_calcium / p.half_calcium, hill = level * level * level * level;
  const R goal = hill / (1 + hill), release = n.spike * n.stored_calcium * p.released_share;
  approach(n.sk_open, goal, goal > n.sk_open ? splat<R>(p.rise_rate) : p.decay_rate);
  n.released_calcium += release - p.release_rate * n.released_calcium;
  n.stored_calcium -= release;
  n.stored_calcium += n.ca_d < p.refill_threshold ? p.refill_rate * (1 - n.stored_calcium) : 0.0F;
  return p.gk * n.sk_open;
}

template <class R>
WARPFUSE_INLINE R gaba_b(const GabaBParams& p, Neuron<R>& n, R gi) {
  const R spikes = gi * p.spikes_per_gi, above_reversal = larger(n.dendrite_vm + 90, 0.0F);
  approach(n.gaba_b_open, p.peak_factor * n.gaba_b_bound, p.rise_rate);
  n.gaba_b_bound +=
      (spikes > 20 ? 1.0F : sigmoid((spikes - 7.1F) * (1 / 1.4F))) - p.decay_rate * n.gaba_b_bound;
  return p.gk * above_reversal / (1 + exponential(0.1F * above_reversal + 1)) * (n.gaba_b_open + p.base);
}

}  // namespace warpfuse::spike
