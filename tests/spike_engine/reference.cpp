// The reference's trial: its start, its cycles and the ends of its phases.
#include "reference.h"

#include <utility>

#include "reference_math.h"

namespace warpfuse::spike::reference {
namespace {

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
  n.eligibility_factor += p.decay.calcium * (1 - n.eligibility_factor);
  n.sk_stored += p.decay.calcium * (1 - n.sk_stored);
  scale(activity, {&n.act, &n.mean_ge, &n.mean_gi});
  scale(conductances,
        {&n.gaba_m, &n.gaba_x, &n.nmda, &n.maintenance_nmda, &n.vgcc_m, &n.vgcc_h, &n.first_context});
  scale(adaptation, {&n.medium_ahp, &n.slow_ahp, &n.slow_ahp_calcium, &n.kna_medium, &n.kna_slow});
  scale(p.decay.calcium,
        {&n.learning_nmda, &n.vgcc_calcium, &n.calcium.m, &n.calcium.p, &n.calcium.d, &n.learning_calcium.m,
         &n.learning_calcium.p, &n.learning_calcium.d, &n.eligibility, &n.sk_released, &n.sk});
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

}  // namespace warpfuse::spike::reference
