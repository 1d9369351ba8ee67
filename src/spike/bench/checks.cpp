#include "spike/bench/checks.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::spike {
namespace {

/// Clamped units spike in step, about so far apart, so fewer cycles could miss them all.
constexpr int kSampledCycles = 8;
/// Each term of a sum is cut to a multiple of 2^-24, and some hundreds of senders may spike at once.
constexpr double kInputLimit = 1e-4;
/// In 850 trials of five built-ins, a leak that was off by 2e-6, as rounding might leave it, gave at most
/// 0.06 and 0.012. One that is off by 1% moves the spikes of about half the neurons.
constexpr double kOverrideLimit = 0.15;
constexpr double kLearningLimit = 0.03;

std::vector<float> of_all_neurons(Network& network, std::string_view variable) {
  std::vector<float> all;
  for (int layer = 0; layer < std::ssize(network.model().layers); ++layer) {
    const std::vector<float> values = network.neuron_values(layer, variable);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

TrialOutcome outcome_of(Network& network) { return {strengths_of(network), of_all_neurons(network, "CaD")}; }

double spiking_neurons(const TrialSpikes& spikes) {
  double count = 0;
  for (const auto& layer : spikes) count += std::ssize(layer) - std::ranges::count(layer, std::vector<int>());
  return count;
}

double l1_distance(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::abs(double{a[i]} - b[i]);
  return sum;
}

void note_cycle(Network& network, int cycle, WatchedTrial& trial) {
  const Model& model = network.model();
  const int cycles_left = model.schedule.minus_cycles - 1 - cycle;
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    const std::vector<float> spikes = network.neuron_values(layer, "Spike");
    for (size_t neuron = 0; neuron < spikes.size(); ++neuron) {
      if (spikes[neuron] != 0) trial.spikes[layer][neuron].push_back(cycle);
    }
    // Other types add input of their own.
    const LayerType type = model.layers[layer].params.type;
    if (type != LayerType::kSuper && type != LayerType::kTarget) continue;
    if (cycles_left < 0 || cycles_left >= kSampledCycles) continue;
    const int datum = network.ndata() * (kSampledCycles - cycles_left) / (kSampledCycles + 1);
    const std::ptrdiff_t units = model.layers[layer].units();
    const std::vector<float> all = network.neuron_values(layer, "GeRaw");
    trial.inputs.push_back(
        {layer, datum, cycle, {all.begin() + datum * units, all.begin() + (datum + 1) * units}});
  }
}

/// Adds what one datum's receivers should get through a pathway in `cycle`.
void add_input(const Model& model, const WatchedTrial& trial, size_t path_index, int datum, int cycle,
               std::vector<double>& sums) {
  const Path& path = model.paths[path_index];
  const PathWeights& synapses = trial.weights_before.paths[path_index];
  std::vector<char> spiked(model.layers[path.sender].units());
  for (size_t unit = 0; unit < spiked.size(); ++unit) {
    spiked[unit] = std::ranges::binary_search(trial.spikes[path.sender][datum * spiked.size() + unit],
                                              cycle - path.params.delay - 1);
  }
  for (size_t unit = 0; unit < sums.size(); ++unit) {
    for (int64_t i = synapses.first_synapses[unit]; i < synapses.first_synapses[unit + 1]; ++i)
      sums[unit] += double{path.params.scale} * synapses.weights[i] * spiked[synapses.senders[i]];
  }
}

}  // namespace

Strengths strengths_of(Network& network) {
  Strengths strengths;
  for (int path = 0; path < std::ssize(network.model().paths); ++path)
    strengths.push_back(network.synapse_values(path, "Wt"));
  return strengths;
}

WatchedTrial watch_trial(const Device& device, const io::Safetensors& checkpoint) {
  Trainer trainer(device, checkpoint);
  Network& network = trainer.network();
  const Model& model = network.model();
  WatchedTrial trial{.weights_before = network.weights()};
  for (const Layer& layer : model.layers)
    trial.spikes.emplace_back(size_t{1} * layer.units() * network.ndata());
  trainer.run_trial([&](int count) {
    for (int i = 0; i < count; ++i) {
      const int cycle = network.cycle();
      network.run_cycles(1);
      note_cycle(network, cycle, trial);
    }
  });
  trial.outcome = outcome_of(network);
  return trial;
}

measure::Check check_input(const Model& model, const WatchedTrial& trial) {
  measure::Check check{"GeRaw against float64 sums of spikes", 0, kInputLimit};
  for (const auto& [layer, datum, cycle, values] : trial.inputs) {
    std::vector<double> sums(values.size());
    for (size_t path = 0; path < model.paths.size(); ++path) {
      if (model.paths[path].receiver == layer && model.paths[path].params.inlet == Inlet::kExcitatory)
        add_input(model, trial, path, datum, cycle, sums);
    }
    for (size_t unit = 0; unit < sums.size(); ++unit) {
      const double error = std::abs(sums[unit] - values[unit]);
      if (error > check.error || std::isnan(error)) check.error = error;
    }
  }
  return check;
}

std::vector<measure::Check> check_on_cpu(const io::Safetensors& checkpoint, const WatchedTrial& trial) {
  Trainer trainer(Device({"cpu"}), checkpoint);
  Network& network = trainer.network();
  for (int layer = 0; layer < std::ssize(trial.spikes); ++layer) {
    const size_t units = network.model().layers[layer].units();
    for (int datum = 0; datum < network.ndata(); ++datum)
      network.force_spikes(layer, datum, std::span(trial.spikes[layer]).subspan(datum * units, units));
  }
  trainer.run_trial();
  const std::vector<float> overrides = of_all_neurons(network, "SpikeOverrides");
  double error = 0;
  double change = 0;
  for (int path = 0; path < std::ssize(trial.outcome.strengths); ++path) {
    const std::vector<float> strengths = network.synapse_values(path, "Wt");
    error += l1_distance(strengths, trial.outcome.strengths[path]);
    change += l1_distance(strengths, trial.weights_before.paths[path].weights);
  }
  return {{"share of neurons that the CPU would have spiked otherwise",
           (std::ssize(overrides) - std::ranges::count(overrides, 0)) / spiking_neurons(trial.spikes),
           kOverrideLimit},
          {"weight changes against the CPU's", error == 0 ? 0 : error / change, kLearningLimit}};
}

std::vector<measure::Check> check_training(Trainer& trainer, const Strengths& earlier) {
  Network& network = trainer.network();
  const io::Safetensors checkpoint = trainer.checkpoint();
  trainer.run_trial();
  const TrialOutcome timed = outcome_of(network);
  const WatchedTrial watched = watch_trial(network.device(), checkpoint);

  const auto unless = [](bool holds) { return holds ? 0.0 : 1.0; };
  std::vector<measure::Check> checks = {
      {"a trial without spikes", unless(spiking_neurons(watched.spikes) > 0), 0},
      {"training without learning", unless(timed.strengths != earlier), 0},
      {"activity that differs when stepped", unless(timed.calcium == watched.outcome.calcium), 0},
      {"weights that differ when stepped", unless(timed.strengths == watched.outcome.strengths), 0},
      check_input(network.model(), watched)};
  if (network.device().is_gpu())
    std::ranges::copy(check_on_cpu(checkpoint, watched), std::back_inserter(checks));
  return checks;
}

}  // namespace warpfuse::spike
