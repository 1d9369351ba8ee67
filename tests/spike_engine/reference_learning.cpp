// The reference's changes to weights, after each trial and slowly.
#include <utility>

#include "reference_math.h"

namespace warpfuse::spike::reference {
namespace {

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
    return bounded(trace * (to.learning_calcium.p - to.learning_calcium.d) * to.eligibility_factor);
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
