// From conductances to voltages, spikes and the rate of spiking.
#pragma once

#include "spike/equations/variables.h"
#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

/// In nS.
template <class R>
struct Conductances {
  R excitatory;
  R leak;
  R inhibitory;
  R potassium;
};

/// Takes `vm` one cycle on, and returns the last current.
template <class R>
WARPFUSE_INLINE R integrate(const LayerParams& p, const Conductances<R>& g, float rate, R& vm) {
  const Currents& e = p.reversal;
  R current{};
  for (int step = 0; step < p.time.vm_steps; ++step) {
    current = g.excitatory * (e.excitatory - vm) + g.leak * (e.leak - vm) +
              g.inhibitory * (e.inhibitory - vm) + g.potassium * (e.potassium - vm);
    current = clamped(current, -p.time.max_current, p.time.max_current);
    vm = clamped(vm + rate * p.time.vm_step_share * current, p.vm_range.min, p.vm_range.max);
  }
  return current;
}

/// An adaptive exponential soma, and a dendrite that is slower and is not reset.
template <class R>
WARPFUSE_INLINE void update_voltages(const LayerParams& p, Neuron<R>& n) {
  const auto last_refractory = static_cast<float>(p.spike.refractory_cycles - 1);
  const auto is_refractory = n.interval >= 0 && n.interval <= last_refractory;
  Conductances<R> g = {n.ge * p.conductance.excitatory, splat<R>(p.conductance.leak),
                       n.gi * p.conductance.inhibitory, n.gk * p.conductance.potassium};
  R vm = n.vm, upswing{};
  const R current = integrate(p, g, p.time.vm_rate, vm);
  if (p.spike.is_exponential) {
    upswing = exponential((0.5F * (vm + n.vm) - p.spike.threshold) * (1 / p.spike.slope));
    upswing =
        is_refractory ? 0.0F : smaller(p.conductance.leak * p.spike.slope * upswing, p.time.max_current);
    vm = clamped(vm + p.time.vm_rate * upswing, p.vm_range.min, p.vm_range.max);
  }
  const R gap = p.spike.reset - n.vm, fall = n.interval == last_refractory ? gap : p.spike.reset_rate * gap;
  n.current = is_refractory ? fall * p.time.capacitance : current + upswing;
  n.vm = is_refractory ? n.vm + fall : vm;

  g.leak = is_refractory ? (1 + p.dendrite.refractory_leak) * g.leak : g.leak;
  g.inhibitory += p.conductance.inhibitory * n.dendrite_gi;
  R dendrite_vm = n.dendrite_vm;
  integrate(p, g, p.time.dendrite_rate, dendrite_vm);
  n.dendrite_vm = clamped(dendrite_vm + p.time.dendrite_rate * (p.dendrite.spike_current_share * upswing),
                          p.vm_range.min, p.vm_range.max);
}

template <class R>
WARPFUSE_INLINE R crosses_threshold(const SpikeParams& p, const Neuron<R>& n) {
  return n.vm >= (p.is_exponential ? p.peak : p.threshold) ? splat<R>(1) : 0.0F;
}

/// After `spike` is known. The mean interval needs two spikes, and then follows a speeding up at once.
template <class R>
WARPFUSE_INLINE void update_rate(const LayerParams& p, Neuron<R>& n) {
  constexpr float kAfterFirstSpike = -2, kLongestInterval = 200;
  const auto spikes = n.spike > 0;
  const R mean = n.mean_interval, elapsed = n.interval + 1;
  const R waiting = n.interval >= 0 && elapsed <= kLongestInterval ? elapsed : kUnset;
  const R next_mean =
      mean <= 0 || elapsed < 0.8F * mean ? elapsed : mean + p.spike.interval_rate * (elapsed - mean);
  const R after_spike = mean == kUnset ? kAfterFirstSpike : n.interval > 0 ? next_mean : mean;
  const R after_silence = mean >= 0 && waiting > 0 && waiting > 1.2F * mean ? next_mean : mean;
  n.mean_interval = spikes ? after_spike : after_silence;
  n.interval = spikes ? 0.0F : waiting;

  const float shortest_interval = 1 / (0.001F * p.time.step * p.spike.max_hz);
  approach(n.act, n.mean_interval > 0 ? smaller(shortest_interval / n.mean_interval, 1.0F) : 0.0F,
           100 * p.time.vm_rate);
}

}  // namespace warpfuse::spike
