#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"
#include "measure/run_table.h"

namespace warpfuse::cli {
namespace {

struct SpikeModelFlags {
  SetupFlags setup;
  std::filesystem::path output;
};

Results write_spike_model(const SpikeModelFlags& flags, const CommonOptions& common) {
  check_outputs({flags.output}, {flags.setup.model});
  const spike::Model model = flags.setup.load(common.seed, print_warning).model;
  const std::string json = spike::model_json(model);
  if (flags.output.empty()) {
    fmt::print("{}", json);
  } else {
    publish(io::OutputFile(flags.output), json);
    fmt::print("Saved    {} ({}: {} layers, {} pathways)\n", flags.output.string(),
               measure::printable(model.name), model.layers.size(), model.paths.size());
  }
  Results layers = Results::array();
  for (const spike::Layer& layer : model.layers)
    layers.push_back({{"name", layer.name}, {"shape", layer.shape}});
  return {{"model", model.name}, {"task", model.task}, {"layers", layers}, {"pathways", model.paths.size()}};
}

}  // namespace

Command spike_model_command() {
  const auto flags = std::make_shared<SpikeModelFlags>();
  return {.group = "spike",
          .name = "model",
          .summary = "Write a model out as JSON, to start your own from",
          .example = "warpfuse spike model ra25 --output mine.json",
          .options = {{"MODEL", &flags->setup.model, kSpikeModelHelp, kRequired},
                      flags->setup.assignment_option(),
                      {"-o,--output", &flags->output, "The JSON file (default: standard output)"}},
          .run = [flags](const CommonOptions& common) { return write_spike_model(*flags, common); }};
}

}  // namespace warpfuse::cli
