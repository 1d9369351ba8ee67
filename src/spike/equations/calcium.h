// The calcium that drives learning, and the receiver's say in how much is learned.
#pragma once

#include "spike/equations/variables.h"
#include "warpfuse/spike/modulators.h"
#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

template <class R>
WARPFUSE_INLINE void cascade(const CascadeParams& params, R calcium, R& m, R& p, R& d) {
  approach(m, calcium, params.m_rate);
  approach(p, m, params.p_rate);
  approach(d, p, params.d_rate);
}

/// `vgcc_calcium` is what the channels let in.
template <class R>
WARPFUSE_INLINE void update_calcium(const LayerParams& p, Neuron<R>& n, R vgcc_calcium) {
  cascade(p.spike_calcium.cascade, p.spike_calcium.gain * n.spike, n.ca_m, n.ca_p, n.ca_d);
  approach(n.magnified_calcium, kMagnification * p.spike_calcium.synaptic_gain * n.spike,
           p.spike_calcium.synaptic_rate);

  const LearningCalciumParams& learning = p.learning_calcium;
  if (learning.vgcc_follows_spikes) vgcc_calcium = learning.vgcc_per_spike * n.spike;
  n.vgcc_calcium_sum += vgcc_calcium - learning.vgcc_rate * n.vgcc_calcium_sum;
  n.learning_calcium = learning.inverse_norm * (n.nmda_calcium + n.vgcc_calcium_sum);
  cascade(learning.cascade, n.learning_calcium, n.learning_ca_m, n.learning_ca_p, n.learning_ca_d);
}

/// Greatest for neurons of middling activity, like the slope of a sigmoid.
template <class R>
WARPFUSE_INLINE R rate_by_activity(const ReceiverRateParams& p, R activity, float max_activity) {
  if (!p.is_on || max_activity == 0) return splat<R>(1);
  const R x = smaller(activity / max_activity, 1.0F);
  return larger(p.is_linear ? 2 * smaller(x, 1 - x) : 4 * x * (1 - x), p.min_slope);
}

template <class R>
WARPFUSE_INLINE R rate_by_change(const ReceiverRateParams& p, R now, R before) {
  if (!p.is_on || !p.uses_change) return splat<R>(1);
  const R peak = larger(now, before), change = magnitude(now - before);
  return peak > p.min_calcium && change >= p.min_change ? change / peak : p.floor;
}

WARPFUSE_INLINE float felt_dopamine(const NeuromodulationParams& p, float dopamine) {
  return dopamine * (dopamine > 0 ? p.burst_gain : p.dip_gain);
}

WARPFUSE_INLINE float rate_by_modulators(const NeuromodulationParams& p, float dopamine, float ach) {
  const float by_ach = 1 - p.ach_learning_share * (1 - smaller(magnitude(ach), 1.0F));
  if (p.dopamine_signs_learning)
    return by_ach * felt_dopamine(p, dopamine) * (p.receptor == DopamineReceptor::kD2 ? -1.0F : 1.0F);
  return by_ach * (1 - p.dopamine_learning_share * (1 - smaller(magnitude(dopamine), 1.0F)));
}

/// On excitation and inhibition alike.
WARPFUSE_INLINE float dopamine_gain(const NeuromodulationParams& p, const Modulators& modulators) {
  if (p.receptor == DopamineReceptor::kNone) return 1;
  const float felt = felt_dopamine(p, modulators.dopamine + modulators.tonic_dopamine);
  const float effect = p.receptor == DopamineReceptor::kD1   ? felt
                       : p.receptor == DopamineReceptor::kD2 ? -felt
                                                             : magnitude(felt);
  return larger(1 + p.dopamine_gain * effect, 0.0F);
}

}  // namespace warpfuse::spike
