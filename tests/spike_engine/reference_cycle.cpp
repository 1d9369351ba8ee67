// The reference's cycle: channels, spikes, inhibition and modulators.
#include <optional>
#include <utility>

#include "reference_math.h"

namespace warpfuse::spike::reference {
namespace {

constexpr int kExcitatory = static_cast<int>(Inlet::kExcitatory);
constexpr int kInhibitory = static_cast<int>(Inlet::kInhibitory);
constexpr int kModulatory = static_cast<int>(Inlet::kModulatory);
constexpr int kMaintenance = static_cast<int>(Inlet::kMaintenance);
constexpr int kContext = static_cast<int>(Inlet::kContext);

/// The model truncates each term of a sum across neurons.
double truncated(double x, int bits) {
  return static_cast<double>(static_cast<int64_t>(x * (1 << bits))) / (1 << bits);
}

void feed(Cascade& cascade, double value, const CascadeParams& p) {
  approach(cascade.m, value, p.m_tau);
  approach(cascade.p, cascade.m, p.p_tau);
  approach(cascade.d, cascade.p, p.d_tau);
}

bool keeps_context(const LayerParams& p) { return p.type == kCt || p.type == kPtPred; }

// Channels

double nmda_conductance(const NmdaParams& p, double bound, double vm) {
  const double v = vm + p.offset;
  return p.ge * bound * positive(-v) / (1 + p.magnesium / 3.57 * std::exp(-0.062 * v));
}

double calcium_drive(double v) {
  return std::abs(v) < 0.5 ? 1 / (0.0756 * (1 + 0.0378 * v)) : v / std::expm1(0.0756 * v);
}

double step_vgcc(const VgccParams& p, Neuron& n) {
  if (p.ge == 0) return 0;
  const double v = n.dendrite_vm;
  const double g = p.ge * calcium_drive(v) * n.vgcc_m * n.vgcc_m * n.vgcc_m * n.vgcc_h;
  approach(n.vgcc_m, v < -60 ? 0 : logistic(v + 37), 3.6);
  approach(n.vgcc_h, logistic(-2 * (v + 41)), 29);
  n.vgcc_influx = -v * p.calcium * g;
  return g;
}

double step_potassium(const LayerParams& p, Neuron& n) {
  const MediumAhpParams& ahp = p.medium_ahp;
  const double z = (n.vm - ahp.offset) / ahp.slope;
  const double speed = ahp.temperature_factor * ahp.slope / ahp.max_tau * (z == 0 ? 2 : z / std::tanh(z / 2));
  approach(n.medium_ahp, logistic(z), 1 / speed);
  double g = ahp.temperature_factor * ahp.gk * n.medium_ahp + p.slow_ahp.gk * n.slow_ahp + p.kir.gk * n.kir;
  g += p.ak.gk * p.ak.height *
       logistic(p.ak.steepness * (std::min<double>(n.dendrite_vm, p.ak.max_vm) + p.ak.offset));

  const double kir_speed = 0.1 * std::exp((p.kir.rise_offset - n.vm) / p.kir.rise_slope) +
                           0.27 * logistic((n.vm - p.kir.decay_offset) / p.kir.decay_slope);
  approach(n.kir, logistic((p.kir.open_offset - n.vm) / p.kir.open_slope), 3 / kir_speed);

  const auto step_gate = [&](double& gate, const SodiumGateParams& q) {
    approach(gate, n.spike * q.gk, n.spike > 0 ? q.rise_tau : q.decay_tau);
    if (!q.is_on) gate = 0;
  };
  step_gate(n.kna_medium, p.kna.medium);
  if (!p.kna.slow_steps_by_trial) step_gate(n.kna_slow, p.kna.slow);
  if (p.kna.is_on) g += n.kna_medium + n.kna_slow;

  const double open = 1 - 1 / (1 + std::pow(n.sk_released / p.sk.half_calcium, 4));
  approach(n.sk, open, open > n.sk ? p.sk.rise_tau : p.sk.decay_tau);
  const double released = n.spike * p.sk.released_share * n.sk_stored;
  accumulate(n.sk_released, released, p.sk.release_tau);
  n.sk_stored -= released;
  if (n.calcium.d < p.sk.refill_threshold) approach(n.sk_stored, 1, p.sk.refill_tau);
  return g + p.sk.gk * n.sk;
}

double step_gaba_b(const GabaBParams& p, Neuron& n) {
  const double rise = p.rise_tau, decay = p.decay_tau, spikes = n.gi * p.spikes_per_gi;
  approach(n.gaba_m, std::pow(decay / rise, rise / (decay - rise)) * n.gaba_x, rise);
  accumulate(n.gaba_x, spikes > 20 ? 1 : logistic((spikes - 7.1) / 1.4), decay);
  const double drive = positive(n.dendrite_vm + 90);
  return p.gk * drive * logistic(-0.1 * (drive + 10)) * (n.gaba_m + p.base);
}

// Spikes

void estimate_rate(const LayerParams& p, Neuron& n) {
  const auto observe = [&](int cycles) {
    const auto seen = static_cast<float>(cycles);
    const bool starts_over = n.interval <= 0 || seen < 0.8F * n.interval;
    n.interval = starts_over ? seen : std::fma(1 / p.spike.interval_tau, seen - n.interval, n.interval);
  };
  if (n.spike > 0) {
    // The first spike of a trial ends no interval.
    if (n.interval == -1) {
      n.interval = -2;
    } else if (n.since_spike > 0) {
      observe(n.since_spike + 1);
    }
    n.since_spike = 0;
  } else if (n.since_spike >= 0) {
    n.since_spike = n.since_spike == 200 ? -1 : n.since_spike + 1;
    if (n.interval >= 0 && static_cast<float>(n.since_spike) > 1.2F * n.interval) observe(n.since_spike);
  }
  const double rate = n.interval > 0 ? std::min(1000.0 / p.spike.max_hz / n.interval, 1.0) : 0;
  approach(n.act, rate, p.time.capacitance / 100.0);
}

void step_calcium(const LayerParams& p, Neuron& n) {
  feed(n.calcium, p.spike_calcium.gain * n.spike, p.spike_calcium.cascade);
  approach(n.synaptic_calcium, p.spike_calcium.synaptic_gain * n.spike, p.spike_calcium.synaptic_tau);
  const LearningCalciumParams& q = p.learning_calcium;
  accumulate(n.vgcc_calcium, q.vgcc_follows_spikes ? q.vgcc_per_spike * n.spike : n.vgcc_influx, q.vgcc_tau);
  feed(n.learning_calcium, (n.nmda_calcium + n.vgcc_calcium) / q.norm, q.cascade);
}

/// Whether a surge that rose for long enough has now lain far enough in the past.
bool finds_peak(const TimingParams& p, Clock& c, int time) {
  if (c.rises < p.rises) {
    const bool is_rising = c.surge > c.peak;
    c.rises = is_rising ? c.rises + 1 : 0;
    c.peak = c.surge;
    if (is_rising) c.peak_at = time;
  }
  return c.rises >= p.rises && time - c.peak_at >= p.minus_cycles;
}

void step_clock(const LayerParams& layer, Neuron& n, int time, int trial_start) {
  const TimingParams& p = layer.timing;
  Clock& c = n.clock;
  feed(c.conductance, n.ge + n.gi, layer.spike_calcium.cascade);
  approach(c.surge, std::abs(c.conductance.p - c.conductance.d), p.surge_tau);
  if (c.accepted_peak_at == 0 || time - c.accepted_peak_at > p.minus_cycles + p.enable_cycles) {
    if (!finds_peak(p, c, time)) return;
    c.accepted_peak_at = c.peak_at;
    c.opened_at = time;
  }
  if (c.enabled_at >= c.opened_at && c.enabled_at < c.opened_at + p.enable_cycles) return;

  const bool is_over = time - c.opened_at >= p.enable_cycles, is_active = n.calcium.d >= p.threshold;
  const bool succeeds = is_active && is_over == static_cast<bool>(p.enables_at_end);
  if (!succeeds && !is_over) return;
  c.peak = 0;
  c.rises = 0;
  c.enabled_at = succeeds ? time : 0;
  c.learns_at = succeeds ? std::max(c.opened_at + p.delay_cycles, trial_start + 1) : 0;
}

void step_pool(const InhibitionParams& p, std::span<const Neuron> neurons, Pool& pool) {
  if (!p.is_on) pool = {};
  const auto size = static_cast<double>(neurons.size());
  double input = 0, clamp = 0;
  pool.mean_d = pool.mean_peak = 0;
  for (const Neuron& n : neurons) {
    pool.mean_d += truncated(n.calcium.d / size, 20);
    pool.mean_peak += truncated(n.peak_calcium / size, 20);
    input += truncated(n.raw[kExcitatory] / size, 24);
    clamp += truncated(n.ge_ext / size, 24);
  }
  if (!p.is_on) return;
  const double spikes = mean_of(neurons, &Neuron::spike);
  approach(pool.mean_input, input, p.input_mean_tau);
  accumulate(pool.fast, input + p.feedback * spikes, p.fast_tau);
  approach(pool.slow, pool.facilitation * spikes, p.slow_tau);
  accumulate(pool.facilitation, spikes * (1 - pool.facilitation), p.facilitation_tau);
  const double fast = pool.is_clamped && clamp > p.min_clamp ? 0 : positive(pool.fast - p.fast_threshold);
  pool.slow_gi = p.gi * p.slow_gain * pool.slow;
  pool.gi = p.gi * (fast + clamp) + pool.slow_gi + p.previous_input_gain * pool.last_mean_input;
}

// Goals

int pool_of(const Layer& layer, int unit) { return unit * layer.pools() / layer.units(); }

bool extinguishes(const LayerParams& p) {
  const bool is_positive = p.neuromodulation.valence == Valence::kPositive;
  return p.type == kBla &&
         p.neuromodulation.receptor == (is_positive ? DopamineReceptor::kD2 : DopamineReceptor::kD1);
}

/// What a unit that only shows a modulator has in the place of its input and its activity.
struct Shown {
  std::optional<double> input, act;
};

Shown shown_by(const Layer& layer, int unit, const Modulators& m, bool is_plus) {
  const LayerParams& p = layer.params;
  const PopulationCode& code = p.code;
  const int pool = pool_of(layer, unit), size = layer.units() / std::max(layer.pools(), 1);
  const auto bump = [&](double value, int index, int count) -> Shown {
    const double span = code.range.max - code.range.min,
                 share = (within(value, code.range) - code.range.min) / span;
    const double distance = (index / (count - 1.0) - share) / between(code.width.min, code.width.max, share);
    const double act = between(code.min_act, 1, share) * std::exp(-distance * distance);
    return {code.ge * act, act};
  };
  const auto in_pool = [&](double value) { return value > 0 ? bump(value, unit % size, size) : Shown{0, 0}; };
  const Valence valence = p.neuromodulation.valence;
  switch (p.type) {
    case kVsGated: return {m.has_gated, m.has_gated};
    case kLhb: return {0.2 * m.lhb_burst, unit == 0 ? m.lhb_dip : m.lhb_burst};
    case kLdt: return {0.4 * m.ach, m.raw_ach};
    case kVta: return {p.vta.tonic_ge * (1.0 + m.vta_dopamine), m.vta_dopamine};
    case kDrives: return in_pool(m.drives[pool]);
    case kUrgency: return in_pool(m.urgency);
    case kUs:
      if (p.neuromodulation.receptor == DopamineReceptor::kD2 && (m.has_reward == 0 || !is_plus)) return {};
      if (valence == Valence::kCost) return in_pool(m.costs[pool]);
      return in_pool((valence == Valence::kPositive ? m.positive_outcomes : m.negative_outcomes)[pool]);
    case kPv: {
      if (m.has_reward == 0) return {};
      const Shown both =
          bump(valence == Valence::kPositive ? m.positive_value : m.negative_value, unit, layer.units());
      return {is_plus ? both.input : std::nullopt, both.act};
    }
    default: return {};
  }
}

// Rates of learning

double weighed_dopamine(const NeuromodulationParams& p, double dopamine) {
  return dopamine * (dopamine > 0 ? p.burst_gain : p.dip_gain) *
         (p.receptor == DopamineReceptor::kD2 ? -1 : 1);
}

double rate_of(const LayerParams& layer, const Neuron& n, double max_d, const Modulators& modulators) {
  const NeuromodulationParams& q = layer.neuromodulation;
  const auto factor = [](double share, double level) { return 1 - share * positive(1 - std::abs(level)); };
  const bool is_patch = layer.type == kVsPatch;
  const double dopamine = is_patch ? modulators.reward_error : modulators.dopamine;
  double rate = factor(q.ach_learning_share, modulators.ach) *
                (q.dopamine_signs_learning ? weighed_dopamine(q, dopamine)
                                           : factor(q.dopamine_learning_share, dopamine));
  if (layer.type == kVsMatrix) {
    if (modulators.has_reward > 0) return rate;
    rate = 1;
  }
  const ReceiverRateParams& p = layer.receiver_rate;
  if (!p.is_on) return rate;
  if (is_patch || max_d > 0) {
    const double x = std::min(is_patch ? n.last_calcium : n.calcium.d / max_d, 1.0);
    rate *= std::max<double>(p.is_linear ? 2 * std::min(x, 1 - x) : 4 * x * (1 - x), p.min_slope);
  }
  if (!p.uses_change || is_patch || layer.type == kVsMatrix) return rate;
  const double before = layer.type == kBla ? n.last_calcium : n.calcium.d;
  const double larger = std::max(n.calcium.p, before), change = std::abs(n.calcium.p - before);
  return rate * (larger > p.min_calcium && change >= p.min_change ? change / larger : p.floor);
}

}  // namespace

void step_voltages(const LayerParams& p, Neuron& n) {
  const double limit = 100 * p.time.capacitance;
  const auto charged = [&](double v, double capacitance, double leak, double gi) {
    for (int i = 0; i < p.time.vm_steps; ++i) {
      const double current = n.ge * p.conductance.excitatory * (p.reversal.excitatory - v) +
                             leak * p.conductance.leak * (p.reversal.leak - v) +
                             gi * p.conductance.inhibitory * (p.reversal.inhibitory - v) +
                             n.gk * p.conductance.potassium * (p.reversal.potassium - v);
      v = within(v + std::clamp(current, -limit, limit) / capacitance / p.time.vm_steps, p.vm_range);
    }
    return v;
  };
  const bool rests = n.since_spike >= 0 && n.since_spike < p.spike.refractory_cycles;
  n.dendrite_vm = charged(n.dendrite_vm, p.time.dendrite_capacitance,
                          rests ? 1 + p.dendrite.refractory_leak : 1, n.gi + n.dendrite_gi);
  if (rests) {
    approach(n.vm, p.spike.reset, n.since_spike + 1 == p.spike.refractory_cycles ? 1 : p.spike.reset_tau);
    return;
  }
  const double vm = charged(n.vm, p.time.capacitance, 1, n.gi);
  const double growth = std::exp(((vm + n.vm) / 2 - p.spike.threshold) / p.spike.slope);
  const double upswing =
      p.spike.is_exponential ? std::min(p.conductance.leak * p.spike.slope * growth, limit) : 0;
  n.vm = within(vm + upswing / p.time.capacitance, p.vm_range);
  n.dendrite_vm = within(
      n.dendrite_vm + p.dendrite.spike_current_share * upswing / p.time.dendrite_capacitance, p.vm_range);
}

void Network::receive(int layer, Sheet& sheet) const {
  const TimeParams& p = model_.layers[layer].params.time;
  const auto size = static_cast<double>(sheet.neurons.size());
  Summary& now = sheet.now = {};
  for (Neuron& n : sheet.neurons) {
    const auto arrived = n.arriving.extract(time_);
    n.raw = arrived ? arrived.mapped() : decltype(n.raw){};
    for (int inlet = 0; inlet < kInlets; ++inlet)
      accumulate(n.filtered[inlet], n.raw[inlet], inlet == kInhibitory ? p.gi_tau : p.ge_tau);
    now.mean_p += truncated(n.calcium.p / size, 20);
    now.mean_act += truncated(std::abs(n.act) / size, 20);
    now.max_p = std::max(now.max_p, truncated(n.calcium.p, 20));
    now.max_d = std::max(now.max_d, truncated(n.calcium.d, 20));
    now.max_ge = std::max(now.max_ge, n.mean_ge);
    now.max_gi = std::max(now.max_gi, n.mean_gi);
  }
}

void Network::inhibit(std::vector<Sheet>& layers) const {
  std::vector<double> own_gi;
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    step_pool(model_.layers[layer].params.layer_inhibition, layers[layer].neurons, layers[layer].pools[0]);
    own_gi.push_back(layers[layer].pools[0].gi);
  }
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    std::vector<Pool>& pools = layers[layer].pools;
    for (const int rival : p.rivals)
      if (rival != kNoLayer) pools[0].gi = std::max(pools[0].gi, own_gi[rival]);
    const auto groups = groups_of(layers[layer].neurons, model_.layers[layer].pools());
    for (size_t i = 1; i < pools.size(); ++i) {
      step_pool(p.pool_inhibition, groups[i - 1], pools[i]);
      if (p.layer_inhibition.is_on) pools[i].gi = std::max(pools[i].gi, pools[0].gi);
    }
  }
}

void Network::conduct(std::vector<Sheet>& layers, int layer, int unit, const Modulators& modulators) const {
  const Layer& shape = model_.layers[layer];
  const LayerParams& p = shape.params;
  Neuron& n = layers[layer].neurons[unit];
  const Pool& pool = layers[layer].pools[shape.pools() == 0 ? 0 : 1 + pool_of(shape, unit)];
  n.ge_raw = n.raw[kExcitatory];
  n.ge_syn = initial_.layers[layer].ge_base[unit] + n.filtered[kExcitatory];
  n.gi_syn = initial_.layers[layer].gi_base[unit] + n.filtered[kInhibitory];
  n.ge_ext = 0;

  if (const std::optional<double> input = shown_by(shape, unit, modulators, is_plus()).input) {
    n.ge_raw = *input;
    n.ge_syn = *input * p.time.ge_tau;
  }
  double dendrite_share = p.type == kInput || is_taught(p) ? 0 : 1;
  const double dip = positive(-modulators.dopamine);
  if (keeps_context(p) || extinguishes(p)) {
    const double context = p.context.gain * (keeps_context(p) ? n.context : dip * n.first_context);
    n.ge_raw += context;
    n.ge_ext = context * p.time.ge_tau;
    n.ge_syn += n.ge_ext;
    if (keeps_context(p) && p.context.decay_tau > 0) approach(n.context, 0, p.context.decay_tau);
  }
  if (p.type == kPulvinar && is_plus()) {
    const Sheet& driver = layers[p.pulvinar.driver];
    const double drive = p.pulvinar.drive * driver.neurons[unit].burst;
    dendrite_share = positive(1 - driver.now.max_p / p.pulvinar.full_drive_activity);
    n.ge_raw = dendrite_share * n.ge_raw + drive;
    n.ge_ext = n.ge_syn = dendrite_share * n.ge_syn + drive * p.time.ge_tau;
  }

  const bool is_pt = p.type == kPtMaint, is_bla = p.type == kBla;
  const double gain =
      p.dendrite.modulation_gain * (is_pt && p.dendrite.modulation_needs_ach ? modulators.ach : 1);
  const double modulation = p.dendrite.modulation_base + gain * n.filtered[kModulatory];
  const double passed = is_pt                                ? modulation
                        : p.dendrite.is_modulated && !is_bla ? std::min(modulation, 1.0)
                                                             : 1;
  n.ge_raw *= passed;
  n.ge_syn *= passed;

  double maintenance = n.raw[kMaintenance];
  // The tests make its population so large that it fires in every cycle in which it may.
  if (const SelfMaintenanceParams& q = p.self_maintenance; q.is_on) {
    if (is_pt) n.ge_ext = q.inhibition * maintenance;
    if (n.interval >= q.interval.min && n.interval <= q.interval.max) maintenance += q.ge;
  }
  const double added = is_pt ? gain : is_bla ? dip * gain : 0;
  if (p.nmda.ge != 0) accumulate(n.nmda, positive(n.ge_raw) + added * n.raw[kModulatory], p.nmda.tau);
  accumulate(n.maintenance_nmda, maintenance, p.maintenance_nmda.tau);
  accumulate(n.learning_nmda, positive(n.ge_raw), p.learning_nmda.tau);
  n.nmda_calcium = nmda_conductance(p.learning_nmda, n.learning_nmda, n.dendrite_vm) *
                   calcium_drive(n.dendrite_vm + p.learning_nmda.offset);
  n.ge = n.ge_syn + (is_pt ? modulation : 0) + nmda_conductance(p.nmda, n.nmda, n.dendrite_vm) +
         nmda_conductance(p.maintenance_nmda, n.maintenance_nmda, n.dendrite_vm) + step_vgcc(p.vgcc, n);
  if (is_bla) n.ge += dip * gain * n.filtered[kModulatory];
  n.ge = positive(n.ge);
  if (n.clamp >= 0) {
    n.ge_ext = n.clamp * p.clamp.ge;
    n.ge = n.ge_ext + (p.clamp.adds ? n.ge : 0);
  }

  const NeuromodulationParams& q = p.neuromodulation;
  n.gi = averages[layer].gi_factor * pool.gi + n.gi_syn + q.ach_disinhibition * positive(1 - modulators.ach);
  n.dendrite_gi = dendrite_share * p.dendrite.slow_inhibition * pool.slow_gi;
  n.gk = step_potassium(p, n) + step_gaba_b(p.gaba_b, n);
  if (q.receptor != DopamineReceptor::kNone) {
    const double dopamine = weighed_dopamine(q, modulators.dopamine + modulators.tonic_dopamine);
    const double factor = positive(
        1 + q.dopamine_gain * (q.receptor == DopamineReceptor::kD1Absolute ? std::abs(dopamine) : dopamine));
    n.ge *= factor;
    n.gi *= factor;
  }
  if (p.type == kPtPred && n.first_context < 0.05) n.ge = 0;
}

void Network::conclude(const Layer& shape, int unit, const Summary& layer, Neuron& n,
                       const Modulators& modulators) const {
  const LayerParams& p = shape.params;
  const bool is_last = cycle_ + 1 == model_.schedule.trial_cycles();
  estimate_rate(p, n);
  n.act = shown_by(shape, unit, modulators, is_plus()).act.value_or(n.act);
  step_calcium(p, n);
  if (cycle_ >= p.time.settling_cycles)
    approach(n.settled_calcium, n.calcium.m, p.spike_calcium.cascade.p_tau);
  n.peak_calcium = std::max(n.peak_calcium, n.settled_calcium);
  if (p.timing.is_on) {
    step_clock(p, n, time_, time_ - cycle_);
  } else if (is_last) {
    n.clock.learns_at = n.calcium.d > p.timing.threshold ? time_ : 0;
  }

  const double threshold = std::max<double>(
      p.burst.threshold, layer.mean_p + p.burst.relative_threshold * (layer.max_p - layer.mean_p));
  n.burst = p.type == kSuper && is_plus() && n.calcium.p < threshold ? 0 : n.calcium.p;
  if (keeps_context(p) && is_last)
    n.first_context = n.context = n.raw[kContext] + (p.context.decay_tau > 0 ? n.context : 0);
  if (p.type == kBla && is_last && (modulators.has_reward > 0 || modulators.ach > 0.1))
    n.first_context = n.context = modulators.has_reward > 0 ? 0 : n.raw[kContext];

  approach(n.eligibility, n.calcium.d - n.last_calcium, p.learning_calcium.eligibility_tau);
  n.eligibility_factor = positive(1 + p.learning_calcium.eligibility_gain * n.eligibility);
  n.rate = rate_of(p, n, layer.max_d, modulators);
  if (p.type == kBla && !extinguishes(p) && pool_of(shape, unit) == 0) n.rate = 0;
  approach(n.mean_ge, n.ge, p.time.mean_tau);
  approach(n.mean_gi, n.gi_syn, p.time.mean_tau);
  approach(n.mean_act, n.act, p.time.mean_tau / (is_plus() ? 3.0 : 1.0));
  n.bins[time_ / kBinCycles] += n.synaptic_calcium / kBinCycles;
  if (p.timing.is_on ? n.clock.learns_at > 0 && time_ == n.clock.learns_at + 1 : is_last) {
    n.errors[error_bin(n.clock.learns_at)] =
        (p.learning_calcium.potentiation_bias * n.learning_calcium.p - n.learning_calcium.d) * n.rate *
        n.eligibility_factor;
  }
}

void Network::send(std::vector<Sheet>& layers) const {
  for (size_t index = 0; index < synapses.size(); ++index) {
    const Path& path = model_.paths[index];
    const int lag = path.params.delay + 1;
    const bool is_context = path.params.type == PathType::kCtCtxt;
    if (is_context && cycle_ + lag + 1 != model_.schedule.trial_cycles()) continue;
    for (size_t unit = 0; unit < synapses[index].size(); ++unit) {
      double sum = 0;
      for (const Synapse& s : synapses[index][unit]) {
        const Neuron& sender = layers[path.sender].neurons[s.sender];
        const double sent = is_context ? sender.burst : sender.spike;
        if (sent > 0) sum += truncated(sent * path.params.scale * s.weight, 24);
      }
      if (sum > 0)
        layers[path.receiver].neurons[unit].arriving[time_ + lag][static_cast<int>(path.params.inlet)] += sum;
    }
  }
}

void Network::modulate(const std::vector<Sheet>& layers, Modulators& m) const {
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    if (p.type == kCem) {
      (p.neuromodulation.valence == Valence::kPositive ? m.cem_positive : m.cem_negative) =
          static_cast<float>(layers[layer].now.max_d);
    } else if (p.type == kLdt) {
      const bool is_salient = std::ranges::any_of(p.ldt.sources, [&](int source) {
        return source != kNoLayer && layers[source].now.mean_p >= p.ldt.source_threshold;
      });
      const float salience = is_salient ? 1 - p.ldt.maintenance_inhibition * m.goal_maintenance : 0;
      m.raw_ach = m.has_reward > 0 ? 1 : std::max(salience, m.urgency);
      m.ach = std::max(m.raw_ach, std::lerp(m.ach, m.raw_ach, 1 / p.time.mean_tau));
    } else if (p.type == kVta) {
      const float cue = m.cem_positive - m.cem_negative,
                  surprise = cue - std::clamp(cue, 0.0F, m.expected_reward);
      m.dopamine = m.ach >= p.vta.ach_threshold ? m.ach * p.vta.cem_gain * surprise : 0;
      if (m.has_reward > 0) m.dopamine = p.vta.lhb_gain * m.lhb_dopamine;
      m.vta_dopamine = m.dopamine;
    }
  }
}

}  // namespace warpfuse::spike::reference
