// How a neuron finds its own time to learn. A surge in its conductance marks the start of a minus phase. If
// the neuron is active when that phase is over, it learns a fixed time later.
#pragma once

#include "spike/equations/variables.h"
#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

/// A surge counts once it has risen for enough cycles in a row.
WARPFUSE_INLINE bool ends_minus_phase(const TimingParams& p, Timing& t, int cycle) {
  const bool is_higher = t.surge > t.peak, is_rising = t.rises < p.rises;
  if (is_higher && (is_rising || p.rises == 0)) t.peak = t.surge, t.peak_cycle = cycle;
  if (is_rising && (!is_higher || p.max_rise_gap <= 0)) {
    t.peak = t.surge, t.rises = 0;
    return false;
  }
  return !(is_rising && ++t.rises < p.rises) && cycle - t.peak_cycle >= p.minus_cycles;
}

WARPFUSE_INLINE void update_timing(const TimingParams& p, Timing& t, int cycle, float surge, float ca_d) {
  approach(t.surge, surge, p.surge_rate);
  if (cycle - t.minus_start > p.minus_cycles + p.enable_cycles) {
    if (!ends_minus_phase(p, t, cycle)) return;
    t.minus_start = t.peak_cycle, t.minus_end = cycle;
  }
  if (t.enabled_cycle >= t.minus_end && t.enabled_cycle - t.minus_end < p.enable_cycles) return;

  const int overdue = cycle - t.minus_end - p.enable_cycles;
  const bool is_active = ca_d >= p.threshold;
  if (overdue < 0 && (p.enables_at_end || !is_active)) return;
  t.peak = 0, t.rises = 0;
  if (p.enables_at_end ? !is_active : overdue >= 0) {
    if (p.enables_at_end || overdue == 0) t.enabled_cycle = t.learning_cycle = kNever;
  } else if (!p.is_refractory || t.learning_cycle == kNever) {
    t.enabled_cycle = cycle;
    t.learning_cycle = larger(t.minus_end + p.delay_cycles, 1);
  }
}

/// Counts its cycles from the next trial's start. One that has come never turns into kNever.
WARPFUSE_INLINE void rebase(Timing& t, int trial_cycles) {
  const auto shift = [&](int32_t& cycle) {
    cycle = cycle == kNever ? kNever : larger(cycle - trial_cycles, kNever + 1);
  };
  shift(t.peak_cycle), shift(t.minus_start), shift(t.minus_end), shift(t.enabled_cycle),
      shift(t.learning_cycle);
}

}  // namespace warpfuse::spike
