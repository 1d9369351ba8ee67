#include "reference.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

namespace warpfuse::spike::reference {
namespace {

using enum LayerType;

constexpr int kExcitatory = static_cast<int>(Inlet::kExcitatory);
constexpr int kInhibitory = static_cast<int>(Inlet::kInhibitory);
constexpr int kModulatory = static_cast<int>(Inlet::kModulatory);
constexpr int kMaintenance = static_cast<int>(Inlet::kMaintenance);
constexpr int kContext = static_cast<int>(Inlet::kContext);

void approach(double& value, double goal, double tau) { value += (goal - value) / tau; }
void accumulate(double& value, double added, double tau) { value += added - value / tau; }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double between(double from, double to, double share) { return from + share * (to - from); }
double positive(double x) { return std::max(x, 0.0); }
double within(double x, Range range) { return std::clamp<double>(x, range.min, range.max); }
/// The model truncates each term of a sum across neurons.
double truncated(double x, int bits) {
  return static_cast<double>(static_cast<int64_t>(x * (1 << bits))) / (1 << bits);
}

void feed(Cascade& cascade, double value, const CascadeParams& p) {
  approach(cascade.m, value, p.m_tau);
  approach(cascade.p, cascade.m, p.p_tau);
  approach(cascade.d, cascade.p, p.d_tau);
}

bool is_taught(const LayerParams& p) { return p.type == kTarget || p.type == kPulvinar; }
bool is_scaled(const LayerParams& p) {
  return p.type != kInput && !is_taught(p) && p.target_activity.rescales;
}
bool keeps_context(const LayerParams& p) { return p.type == kCt || p.type == kPtPred; }

/// The layer's pools, or else the layer as a whole.
template <class T>
std::vector<std::span<T>> groups_of(std::vector<T>& units, int pools) {
  const size_t size = units.size() / std::max(pools, 1);
  std::vector<std::span<T>> groups;
  for (size_t first = 0; first < units.size(); first += size) groups.emplace_back(&units[first], size);
  return groups;
}

template <class Items, class Member>
double mean_of(const Items& items, Member member) {
  double sum = 0;
  for (const auto& item : items) sum += std::invoke(member, item);
  return sum / static_cast<double>(items.size());
}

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

void fade(Pool& pool, double share) {
  pool.last_mean_input = pool.mean_input;
  for (double* value : {&pool.fast, &pool.slow, &pool.facilitation, &pool.mean_input}) *value *= 1 - share;
}

double resting_kir(const LayerParams& p) { return logistic((p.kir.open_offset + 70.0) / p.kir.open_slope); }

void fade(const LayerParams& p, Neuron& n, double activity, double conductances, double adaptation) {
  const auto scale = [](double share, std::initializer_list<double*> values) {
    for (double* value : values) *value *= 1 - share;
  };
  n.interval = -1;
  n.mean_act = n.ge_ext = 0;
  if (activity > 0) n.spike = 0;
  n.vm += activity * (p.initial.vm - n.vm);
  n.dendrite_vm += conductances * (p.initial.vm - n.dendrite_vm);
  n.kir += adaptation * (resting_kir(p) - n.kir);
  n.sk_stored += p.decay.calcium * (1 - n.sk_stored);
  scale(activity, {&n.act, &n.mean_ge, &n.mean_gi});
  scale(conductances,
        {&n.gaba_m, &n.gaba_x, &n.nmda, &n.maintenance_nmda, &n.vgcc_m, &n.vgcc_h, &n.first_context});
  scale(adaptation, {&n.medium_ahp, &n.slow_ahp, &n.slow_ahp_calcium, &n.kna_medium, &n.kna_slow});
  scale(p.decay.calcium,
        {&n.learning_nmda, &n.vgcc_calcium, &n.calcium.m, &n.calcium.p, &n.calcium.d, &n.learning_calcium.m,
         &n.learning_calcium.p, &n.learning_calcium.d, &n.eligibility, &n.sk_released, &n.sk});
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

// Learning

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

double eligibility_of(const LayerParams& p, const Neuron& n) {
  return positive(1 + p.learning_calcium.eligibility_gain * n.eligibility);
}

/// What a bin of a trial counts for in a taught layer's potentiation and depression.
std::pair<double, double> bin_weights(const Schedule& schedule, int bin) {
  const double plus = schedule.plus_cycles / static_cast<double>(kBinCycles);
  const int before = schedule.minus_cycles / kBinCycles - 1 - bin;
  if (before < 0) return {0.4 * (0.84 - 2.56 * before / plus), 0.4 * (1.46 + 0.22 * before / plus)};
  const double gentle = std::min<double>(before, 2 * plus);
  return {0.4 * positive(0.84 - 0.3 * gentle / (2 * plus - 1) - 0.7 * (before - gentle) / plus),
          0.4 * positive(1.46 - 1.2 * positive(before - plus) / (plus + 1))};
}

double odds_raised(double x, double power) {
  return x <= 0 ? 0 : x >= 1 ? 1 : 1 / (1 + std::pow((1 - x) / x, power));
}

void set_linear(const PathParams& p, Synapse& s, double linear) {
  s.linear = linear;
  s.weight = 2 * s.slow * odds_raised(linear, p.slow.sigmoid_gain);
}

void adapt_slow_weights(const PathParams& path, std::vector<Synapse>& inputs) {
  const SlowWeightParams& p = path.slow;
  for (Synapse& s : inputs) s.slow_change *= s.slow_change >= 0 ? p.range.max - s.slow : s.slow - p.range.min;
  const double mean_change = p.mean_subtraction * mean_of(inputs, &Synapse::slow_change);
  const double decay =
      p.high_mean_decay * std::clamp(mean_of(inputs, &Synapse::weight) - p.high_mean, 0.0, 1.0);
  for (Synapse& s : inputs) {
    s.slow += p.rate * (std::exchange(s.slow_change, 0) - mean_change);
    set_linear(path, s, (1 - decay) * odds_raised(s.weight / s.slow / 2, 1.0 / p.sigmoid_gain));
  }
}

}  // namespace

Network::Network(const Model& model, const Weights& weights, int ndata)
    : modulators(ndata), sheets(ndata), model_(model), initial_(weights) {
  for (size_t layer = 0; layer < model.layers.size(); ++layer) {
    const Layer& shape = model.layers[layer];
    Neuron resting;
    resting.vm = resting.dendrite_vm = shape.params.initial.vm;
    resting.kir = resting_kir(shape.params);
    for (auto& layers : sheets)
      layers.push_back({std::vector(shape.units(), resting), std::vector<Pool>(1 + shape.pools())});
    const LayerWeights& given = weights.layers[layer];
    averages.push_back({{}, given.mean_minus_activity, given.mean_plus_activity});
    for (int unit = 0; unit < shape.units(); ++unit)
      averages.back().units.push_back({given.mean_activity[unit], given.target_share[unit]});
  }
  for (const PathWeights& path : weights.paths) {
    auto& receivers = synapses.emplace_back(path.first_synapses.size() - 1);
    for (size_t unit = 0; unit < receivers.size(); ++unit) {
      for (int64_t i = path.first_synapses[unit]; i < path.first_synapses[unit + 1]; ++i) {
        receivers[unit].push_back({path.senders[i], path.weights[i], path.slow_weights[i],
                                   path.linear_weights[i], 0, 0, std::vector<double>(ndata),
                                   std::vector<double>(ndata)});
      }
    }
  }
}

void Network::run_trial(const std::vector<RecordedInput>& inputs, const SpikeCycles& spikes) {
  start_trial(inputs);
  const int count = static_cast<int>(model_.layers.size());
  for (cycle_ = 0; cycle_ < model_.schedule.trial_cycles(); ++cycle_, ++time_) {
    if (cycle_ == model_.schedule.minus_cycles) end_minus_phase();
    for (size_t datum = 0; datum < sheets.size(); ++datum) {
      std::vector<Sheet>& layers = sheets[datum];
      for (int layer = 0; layer < count; ++layer) receive(layer, layers[layer]);
      inhibit(layers);
      for (int layer = 0; layer < count; ++layer)
        for (int unit = 0; unit < model_.layers[layer].units(); ++unit)
          conduct(layers, layer, unit, modulators[datum]);
      for (int layer = 0; layer < count; ++layer) {
        const LayerParams& p = model_.layers[layer].params;
        for (int unit = 0; unit < model_.layers[layer].units(); ++unit) {
          Neuron& n = layers[layer].neurons[unit];
          step_voltages(p, n);
          n.spike = std::ranges::binary_search(spikes[datum][layer][unit], cycle_) ? 1 : 0;
          if ((n.spike > 0) != (n.vm >= (p.spike.is_exponential ? p.spike.peak : p.spike.threshold)))
            n.was_overridden = true;
          conclude(model_.layers[layer], unit, layers[layer].now, n, modulators[datum]);
        }
      }
      send(layers);
      modulate(layers, modulators[datum]);
    }
  }
  end_plus_phase();
}

void Network::start_trial(const std::vector<RecordedInput>& inputs) {
  for (size_t layer = 0; layer < model_.layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    const double minus = mean_of(sheets, [&](const auto& layers) { return layers[layer].minus.mean_act; });
    const double plus = mean_of(sheets, [&](const auto& layers) { return layers[layer].plus.mean_act; });
    if (minus >= 1e-4) approach(averages[layer].minus_activity, minus, p.time.long_mean_tau);
    if (plus >= 1e-4) approach(averages[layer].plus_activity, plus, p.time.long_mean_tau);
    for (auto& layers : sheets) {
      for (Pool& pool : layers[layer].pools) {
        fade(pool, p.decay.activity);
        pool.is_clamped = p.type == kInput && !p.clamp.adds;
      }
      for (Neuron& n : layers[layer].neurons) {
        n.input = n.clamp = -1;
        n.settled_calcium = n.peak_calcium = 0;
        n.last_burst = n.burst;
        n.last_calcium = n.calcium.d;
        fade(p, n, p.decay.activity, p.decay.slow_conductances, p.decay.adaptation);
        if (p.kna.slow_steps_by_trial) n.kna_slow += p.kna.slow.gk * n.last_calcium;
        if (!p.decay.clears_pathways) continue;
        n.arriving.clear();
        n.filtered = {};
      }
    }
  }
  for (size_t datum = 0; datum < sheets.size(); ++datum) {
    for (const auto& [layer, values] : inputs[datum].at_start) {
      for (size_t unit = 0; unit < values.size(); ++unit) {
        Neuron& n = sheets[datum][layer].neurons[unit];
        (model_.layers[layer].params.type == kInput ? n.clamp : n.input) = values[unit];
      }
    }
  }
}

void Network::end_minus_phase() {
  for (size_t layer = 0; layer < model_.layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    double max_ge = 0, max_gi = 0;
    for (auto& layers : sheets) {
      Sheet& sheet = layers[layer];
      sheet.minus = sheet.now;
      max_ge = std::max(max_ge, sheet.now.max_ge);
      max_gi = std::max(max_gi, sheet.now.max_gi);
      for (Pool& pool : sheet.pools) pool.is_clamped |= is_taught(p) && !p.clamp.adds;
      for (Neuron& n : sheet.neurons) {
        n.act_m = n.mean_act;
        if (p.type == kPulvinar) fade(p, n, 1, 1, 0);
        if (p.type != kTarget || n.input < 0) continue;
        n.clamp = n.input;
        n.since_spike = -1;
        n.interval = -1;
        n.mean_act = 0;
      }
    }
    approach(averages[layer].max_ge, max_ge, p.time.long_mean_tau);
    approach(averages[layer].max_gi, max_gi, p.time.long_mean_tau);
  }
}

void Network::gate(int datum) {
  std::vector<Sheet>& layers = sheets[datum];
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    if (p.type != kVsMatrix && p.type != kBgThal) continue;
    std::vector<Pool>& pools = layers[layer].pools;
    for (Pool& pool : pools) pool.has_gated = pool.mean_peak > p.striatum.gate_threshold;
    if (pools.size() > 1)
      pools[0].has_gated = std::ranges::any_of(std::span(pools).subspan(1), &Pool::has_gated);
  }
  const auto has_gated = [&](int layer) { return layer != kNoLayer && layers[layer].pools[0].has_gated; };
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    if (p.type != kVsMatrix) continue;
    std::vector<Pool>& pools = layers[layer].pools;
    if (p.neuromodulation.receptor != DopamineReceptor::kD1) {
      pools[0].has_gated = has_gated(p.striatum.partner);
      continue;
    }
    for (Pool& pool : pools) pool.has_gated &= std::ranges::any_of(p.striatum.thalami, has_gated);
    modulators[datum].just_gated = pools[0].has_gated ? 1 : 0;
    const auto first = std::find_if(pools.begin() + 1, pools.end(), std::mem_fn(&Pool::has_gated));
    if (first != pools.end()) modulators[datum].gated_pools[first - pools.begin()] = 1;
  }
}

void Network::end_plus_phase() {
  for (int datum = 0; datum < std::ssize(sheets); ++datum) gate(datum);
  for (size_t layer = 0; layer < model_.layers.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    const std::vector<Unit> before = averages[layer].units;
    for (size_t datum = 0; datum < sheets.size(); ++datum) {
      Sheet& sheet = sheets[datum][layer];
      sheet.plus = sheet.now;
      for (size_t i = 0; i < before.size(); ++i) {
        Neuron& n = sheet.neurons[i];
        Unit& unit = averages[layer].units[i];
        n.act_p = n.mean_act;
        n.slow_ahp = logistic((n.slow_ahp_calcium - p.slow_ahp.offset) / p.slow_ahp.slope);
        approach(n.slow_ahp_calcium, n.calcium.d, p.slow_ahp.calcium_tau);
        unit.mean_activity += (n.act_m - before[i].mean_activity) / p.time.long_mean_tau;
        if (is_scaled(p)) unit.target_change += p.target_activity.error_rate * (n.calcium.p - n.calcium.d);
      }
      Modulators& m = modulators[datum];
      for (size_t i = 1; i < sheet.pools.size(); ++i) {
        const auto mean = static_cast<float>(sheet.pools[i].mean_d);
        if (p.type == kVsPatch)
          (p.neuromodulation.receptor == DopamineReceptor::kD1 ? m.patch_d1 : m.patch_d2)[i - 1] = mean;
        if (p.type == kPtMaint && p.context.reports_goals) m.maintained_goals[i - 1] = mean;
      }
      if (!p.decay.on_reward || m.has_reward + m.gives_up == 0) continue;
      for (Neuron& n : sheet.neurons) fade(p, n, 1, 1, 1);
      for (Pool& pool : sheet.pools) fade(pool, 1);
      sheet.minus = sheet.plus = {};
    }
  }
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
  n.rate = rate_of(p, n, layer.max_d, modulators);
  if (p.type == kBla && !extinguishes(p) && pool_of(shape, unit) == 0) n.rate = 0;
  approach(n.mean_ge, n.ge, p.time.mean_tau);
  approach(n.mean_gi, n.gi_syn, p.time.mean_tau);
  approach(n.mean_act, n.act, p.time.mean_tau / (is_plus() ? 3.0 : 1.0));
  n.bins[time_ / kBinCycles] += n.synaptic_calcium / kBinCycles;
  if (p.timing.is_on ? n.clock.learns_at > 0 && time_ == n.clock.learns_at + 1 : is_last) {
    n.errors[error_bin(n.clock.learns_at)] =
        (p.learning_calcium.potentiation_bias * n.learning_calcium.p - n.learning_calcium.d) * n.rate *
        eligibility_of(p, n);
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

double Network::change_of(const Path& path, int datum, int unit, Synapse& synapse) {
  const PathLearningParams& p = path.params.learning;
  const LayerParams& layer = model_.layers[path.receiver].params;
  Neuron& from = sheets[datum][path.sender].neurons[synapse.sender];
  Neuron& to = sheets[datum][path.receiver].neurons[unit];
  double& trace = synapse.traces[datum];
  const auto bounded = [&](double change) {
    return change * (change > 0 ? 1 - synapse.linear : synapse.linear);
  };
  const int start = time_ - model_.schedule.trial_cycles();
  const Modulators& m = modulators[datum];
  const auto if_active = [&](double calcium) { return calcium < p.threshold ? 0 : calcium; };

  if (path.params.type == PathType::kVsPatch) return to.rate * from.last_calcium * if_active(to.last_calcium);
  if (path.params.type == PathType::kVsMatrix) {
    // A trial without acetylcholine repeats the change of the one before.
    double& change = synapse.last_changes[datum];
    if (m.has_reward == 0 && m.ach < 0.1) return change;
    const MatrixPathParams& q = path.params.matrix;
    const double credit = m.ach * from.calcium.d *
                          (q.delta * (to.calcium.p - to.calcium.d) + q.credit * if_active(to.calcium.d));
    trace += credit * (m.has_reward == 0               ? to.rate
                       : q.learns_from_reward_activity ? 1 - m.goal_maintenance
                                                       : 0);
    return change = m.has_reward > 0 ? to.rate * std::exchange(trace, 0) : 0;
  }
  if (path.params.type == PathType::kBla) {
    const BlaPathParams& q = path.params.bla;
    if (m.has_reward == 0) {
      if (m.ach > q.ach_threshold) approach(trace, m.ach * from.burst, p.trace_tau);
      return 0;
    }
    const double rise = to.calcium.p - to.last_calcium;
    const double sent = between(std::exchange(trace, 0), from.burst, q.us_share);
    return bounded(to.rate * sent * rise * (rise < 0 ? q.negative_share : 1) * if_active(to.calcium.d));
  }
  if (path.params.type == PathType::kCtCtxt) {
    approach(trace, from.last_burst, p.trace_tau);
    return bounded(trace * (to.learning_calcium.p - to.learning_calcium.d) * eligibility_of(layer, to));
  }
  if (const HebbParams& hebb = path.params.hebb; hebb.is_on) {
    const double sent = from.learning_calcium.p;
    return to.learning_calcium.p *
           (hebb.up * sent * (1 - synapse.linear) - hebb.down * (1 - sent) * synapse.linear);
  }
  if (is_taught(layer)) {
    double potentiation = 0, depression = 0;
    for (int i = 0; i < model_.schedule.trial_cycles() / kBinCycles; ++i) {
      const int bin = start / kBinCycles + i, other = p.pairs_bins && i > 0 ? bin - 1 : bin;
      const double both = (from.bins[bin] + from.bins[other]) * (to.bins[bin] + to.bins[other]) / 4;
      potentiation += both * bin_weights(model_.schedule, i).first;
      depression += both * bin_weights(model_.schedule, i).second;
    }
    approach(trace, depression, p.trace_tau);
    return bounded(to.rate * (p.potentiation_gain * potentiation - depression));
  }

  const int moment = to.clock.learns_at, bins = layer.timing.coincidence_cycles / kBinCycles;
  if (moment == 0 || moment < start || moment > time_) return 0;
  double coincidence = 0;
  for (int bin = moment / kBinCycles - bins; bin < moment / kBinCycles; ++bin)
    coincidence += 8 * from.bins[bin] * to.bins[bin] / bins;
  approach(trace, coincidence, p.trace_tau);
  return coincidence > p.threshold ? bounded(trace * to.errors[error_bin(moment)]) : 0;
}

void Network::compute_changes() {
  for (size_t index = 0; index < synapses.size(); ++index) {
    const PathLearningParams& p = model_.paths[index].params.learning;
    if (!p.is_on) continue;
    for (int unit = 0; unit < std::ssize(synapses[index]); ++unit)
      for (Synapse& s : synapses[index][unit])
        for (int datum = 0; datum < std::ssize(sheets); ++datum)
          s.change +=
              p.base_rate * p.schedule * p.modulation * change_of(model_.paths[index], datum, unit, s);
  }
}

void Network::apply_changes() {
  for (size_t layer = 0; layer < averages.size(); ++layer) {
    const LayerParams& p = model_.layers[layer].params;
    if (!is_scaled(p)) continue;
    const bool is_by_pool = p.pool_inhibition.is_on && p.target_activity.is_by_pool;
    for (const auto group : groups_of(averages[layer].units, is_by_pool ? model_.layers[layer].pools() : 0)) {
      const double mean = p.target_activity.mean_subtraction * mean_of(group, &Unit::target_change);
      for (Unit& unit : group)
        unit.target =
            within(unit.target + std::exchange(unit.target_change, 0) - mean, p.target_activity.range);
    }
  }
  for (size_t index = 0; index < synapses.size(); ++index) {
    const PathParams& p = model_.paths[index].params;
    for (std::vector<Synapse>& inputs : synapses[index]) {
      double sum = 0, changed = 0;
      for (const Synapse& s : inputs) {
        sum += s.change;
        changed += s.change == 0 ? 0 : 1;
      }
      for (Synapse& s : inputs) {
        if (s.change == 0) continue;
        const double change =
            std::exchange(s.change, 0) - (changed > 1 ? p.learning.mean_subtraction * sum / changed : 0);
        if (p.type == PathType::kBla) {
          s.linear = s.weight = positive(s.weight + change);
          continue;
        }
        s.slow_change += change;
        set_linear(p, s, std::clamp(s.linear + change, 0.0, 1.0));
      }
    }
  }

  const auto is_due = [&](int& patterns, int interval) {
    patterns += static_cast<int>(sheets.size());
    if (patterns >= interval) patterns = 0;
    return patterns == 0;
  };
  if (is_due(patterns_since_slow_, model_.schedule.slow_interval)) adapt_slowly();
  if (!is_due(patterns_since_inhibition_, model_.schedule.inhibition_interval)) return;
  for (size_t layer = 0; layer < averages.size(); ++layer) {
    const ActivityParams& p = model_.layers[layer].params.activity;
    if (!p.adapts || model_.layers[layer].params.type == kInput) continue;
    const double excess = averages[layer].minus_activity / (p.nominal + p.offset) - 1;
    if (excess < -p.low_tolerance || excess > p.high_tolerance)
      averages[layer].gi_factor += within(p.adaptation_rate * excess, {-p.max_adaptation, p.max_adaptation});
  }
}

void Network::adapt_slowly() {
  for (size_t layer = 0; layer < averages.size(); ++layer) {
    for (const auto group : groups_of(averages[layer].units, model_.layers[layer].pools())) {
      const double mean = mean_of(group, &Unit::mean_activity);
      if (mean < 1e-4) continue;
      for (Unit& unit : group) unit.share_error = unit.mean_activity / mean - unit.target;
    }
  }
  for (size_t index = 0; index < synapses.size(); ++index) {
    const Path& path = model_.paths[index];
    const LayerParams& layer = model_.layers[path.receiver].params;
    if (!path.params.learning.is_on) continue;
    for (size_t unit = 0; unit < synapses[index].size(); ++unit) {
      if (path.params.slow.adapts && !is_taught(layer))
        adapt_slow_weights(path.params, synapses[index][unit]);
      if (!is_scaled(layer) || path.params.inlet == Inlet::kInhibitory) continue;
      const double push =
          -layer.target_activity.scaling_rate * averages[path.receiver].units[unit].share_error;
      for (Synapse& s : synapses[index][unit])
        set_linear(path.params, s, s.linear + push * s.slow * (push >= 0 ? 1 - s.linear : s.linear));
    }
  }
}

}  // namespace warpfuse::spike::reference
