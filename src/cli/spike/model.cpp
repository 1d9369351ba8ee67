#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"
#include "measure/run_table.h"

namespace warpfuse::cli {
namespace {

struct SpikeModelFlags {
  SetupFlags setup;
  std::filesystem::path output;
  std::filesystem::path saved_weights;
};

Results write_spike_model(const SpikeModelFlags& flags, const CommonOptions& common) {
  check_outputs({flags.output, flags.saved_weights}, {flags.setup.model});
  const spike::Setup setup = flags.setup.load(common.seed, print_warning);
  const spike::Model& model = setup.model;
  if (flags.output.empty() && flags.saved_weights.empty()) print_result("{}", model_json(model));
  const InterruptGuard guard;
  if (!flags.output.empty()) {
    io::write_file(flags.output, model_json(model));
    print_saved(flags.output, fmt::format("{}: {} layers, {} pathways", measure::printable(model.name),
                                          model.layers.size(), model.paths.size()));
  }
  if (!flags.saved_weights.empty()) {
    write_weights(flags.saved_weights, model,
                  setup.weights ? *setup.weights : initial_weights(model, setup.seed));
    print_saved(flags.saved_weights);
  }
  Results layers = Results::array();
  for (const spike::Layer& layer : model.layers)
    layers.push_back({{"name", layer.name}, {"shape", layer.shape}});
  return {{"model", model.name}, {"task", model.task}, {"layers", layers}, {"pathways", model.paths.size()}};
}

}  // namespace

Command spike_model_command() {
  const auto flags = std::make_shared<SpikeModelFlags>();
  return {.name = "model",
          .summary = "Write a model out as JSON, to start your own from",
          .example = "warpfuse spike model ra25 --output mine.json",
          .options = {flags->setup.model_option(kRequired),
                      flags->setup.assignment_option(),
                      {"-o,--output", &flags->output, "The JSON file (default: standard output)"},
                      {"--save-weights", &flags->saved_weights,
                       "Write a checkpoint's weights, or else the initial ones, as .wts or .wts.gz"}},
          .run = [flags](const CommonOptions& common) { return write_spike_model(*flags, common); }};
}

}  // namespace warpfuse::cli
