#include "spike/train/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "spike/model/names.h"

namespace warpfuse::spike {
namespace {

std::string neuron_variable(const std::string& name) {
  std::string nearest = nearest_of(name, Network::neuron_variables());
  if (equal_in_any_case(nearest, name)) return nearest;
  throw ConfigError(
      fmt::format("neurons have no variable {}; the nearest is '{}'", in_quotes(name), nearest));
}

void record_cycle(Network& network, Recording& recording) {
  for (int layer = 0; layer < std::ssize(recording.spikes); ++layer) {
    const std::vector<float> spikes = network.neuron_values(layer, "Spike");
    std::vector<std::vector<int>>& rows = recording.spikes[layer];
    for (size_t row = 0; row < rows.size(); ++row) {
      if (spikes[row * spikes.size() / rows.size()] != 0) rows[row].push_back(recording.cycles);
    }
  }
  for (auto& [tracer, values] : recording.traces) {
    const std::vector<float> units = network.neuron_values(tracer.layer, tracer.variable);
    values.push_back(tracer.unit ? units[*tracer.unit]
                                 : std::reduce(units.begin(), units.end(), 0.0) / units.size());
  }
  ++recording.cycles;
}

}  // namespace

Tracer parse_tracer(const std::string& text, const Model& model) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 2 && parts.size() != 3)
    throw ConfigError("expected LAYER:VARIABLE for a layer's mean, or LAYER:VARIABLE:UNIT");
  Tracer tracer{model.layer_index(parts[0]), neuron_variable(parts[1])};
  if (parts.size() == 2) return tracer;
  const int units = model.layers[tracer.layer].units();
  const int64_t unit = whole_number(parts[2]).value_or(-1);
  if (unit < 0 || unit >= units) throw ConfigError(fmt::format("{} has units 0 to {}", parts[0], units - 1));
  tracer.unit = static_cast<int>(unit);
  return tracer;
}

std::vector<Tracer> usual_tracers(const Model& model) {
  constexpr int kMostLayers = 8;
  std::vector<int> layers;
  for (int layer = 0; layer < std::ssize(model.layers) && layers.size() < kMostLayers; ++layer) {
    if (model.layers[layer].params.type != LayerType::kInput) layers.push_back(layer);
  }
  std::vector<Tracer> tracers;
  for (const char* variable : {"CaP", "Ge", "Gi", "Vm"}) {
    for (const int layer : layers) tracers.push_back({layer, variable});
  }
  return tracers;
}

Recording record_trials(const Device& device, const Setup& setup, int trials,
                        const std::vector<Tracer>& tracers) {
  Network network = network_of(device, setup, 1);
  const std::unique_ptr<Task> task = make_task(network, {setup.seed, setup.patterns, /*learns=*/false});
  Recording recording;
  for (const Layer& layer : setup.model.layers)
    recording.spikes.emplace_back(std::min(layer.units(), Recording::kMostRows));
  for (const Tracer& tracer : tracers) recording.traces.push_back({tracer});
  for (int trial = 0; trial < trials; ++trial) {
    task->run_trial([&](int count) {
      for (int cycle = 0; cycle < count; ++cycle) {
        network.run_cycles(1);
        record_cycle(network, recording);
      }
    });
  }
  return recording;
}

}  // namespace warpfuse::spike
