#include "spike/tasks/layers.h"
#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike {
namespace {

/// To the last trial's patterns, which begin at `first`.
void add_outputs(Network& network, std::vector<PatternResult>& patterns, size_t first) {
  for (const int layer : output_layers(network.model())) {
    const std::vector<float> activity = network.neuron_values(layer, "ActM");
    for (size_t datum = 0; first + datum < patterns.size(); ++datum) {
      const std::span<const float> own = row_of(activity, datum, network.model().layers[layer].units());
      std::vector<float>& outputs = patterns[first + datum].outputs;
      outputs.insert(outputs.end(), own.begin(), own.end());
    }
  }
}

}  // namespace

Network network_of(const Device& device, const Setup& setup, int ndata) {
  const NetworkOptions options{.ndata = ndata, .seed = setup.seed};
  return setup.weights ? Network(device, setup.model, *setup.weights, options)
                       : Network(device, setup.model, initial_weights(setup.model, setup.seed), options);
}

std::vector<int> output_layers(const Model& model) {
  std::vector<int> layers;
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    if (has_targets(model.layers[layer])) layers.push_back(layer);
  }
  return layers;
}

TestResults run_test(const Device& device, const Setup& setup, const TestOptions& options) {
  Network network = network_of(device, setup, setup.ndata);
  TestResults results;
  const auto add_pattern = [&](std::vector<Score> scores) {
    const size_t row = results.patterns.size();
    results.patterns.push_back(
        {setup.patterns ? setup.patterns->names[row] : std::to_string(row), std::move(scores)});
  };
  TaskOptions task_options{
      .seed = setup.seed, .patterns = setup.patterns, .learns = false, .warn = setup.warn};
  if (setup.model.task == "patterns") task_options.on_scores = add_pattern;
  const std::unique_ptr<Task> task = make_task(network, std::move(task_options));

  for (int64_t trial = 0; trial < task->trials_per_epoch(); ++trial) {
    if (options.resets_activity) network.reset_activity();
    const size_t first = results.patterns.size();
    task->run_trial();
    add_outputs(network, results.patterns, first);
    if (options.on_progress) options.on_progress(trial + 1, task->trials_per_epoch());
  }
  results.scores = task->take_scores();
  return results;
}

}  // namespace warpfuse::spike
