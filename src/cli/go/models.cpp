// `go info` and `go synthesize`.
#include "cli/go/models.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::cli {
namespace {

std::string synthetic_list() { return fmt::to_string(fmt::join(go::synthetic_names(), ", ")); }

Results describe(const go::Model& model) {
  const go::ModelSummary summary = go::summarize(model);
  const size_t blocks = model.trunk.blocks.size();
  const int channels = model.trunk.stem.outputs;
  const double gflop = static_cast<double>(summary.flops) / 1e9;
  print_result("Name     {}\n", model.header.name);
  print_result("Family   {}\n", summary.family);
  print_result("Version  {}\n", model.header.version);
  print_result("Trunk    {} blocks of {} channels\n", blocks, channels);
  print_result("Heads    {} policy, {} pooled and {} value channels\n", model.policy.convolution.outputs,
               model.policy.pooling.convolution.outputs, model.value.convolution.outputs);
  print_result("Weights  {}\n", summary.weights);
  print_result("Cost     {:.2f} GFLOP an evaluation on 19x19\n", gflop);
  return {{"name", model.header.name},
          {"family", summary.family},
          {"version", model.header.version},
          {"blocks", blocks},
          {"channels", channels},
          {"weights", summary.weights},
          {"gflop", gflop}};
}

struct SynthesizeFlags {
  std::string name;
  std::filesystem::path output;
};

Results synthesize(const SynthesizeFlags& flags, const CommonOptions& common) {
  if (std::ranges::count(go::synthetic_names(), flags.name) == 0)
    throw UsageError(fmt::format("NAME must be one of {}, not '{}'", synthetic_list(), flags.name));
  check_outputs({flags.output});
  const go::Model model = go::synthetic_model(flags.name, common.seed);
  const InterruptGuard guard;
  go::save_model(flags.output, model, go::format_for(flags.output));
  Results results = describe(model);
  print_saved(flags.output);
  results["output"] = flags.output.string();
  return results;
}

}  // namespace

Option go_model_option(std::string names, std::filesystem::path& model) {
  return suggesting({std::move(names), &model,
                     "A KataGo network, or one with random weights: " + synthetic_list(), kRequired},
                    go::synthetic_names);
}

go::Model open_go_model(const std::filesystem::path& model, const CommonOptions& common) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(model, unreadable);
  if (!is_regular_file(status) && std::ranges::count(go::synthetic_names(), model.string()) > 0)
    return go::synthetic_model(model.string(), common.seed);
  if (status.type() == std::filesystem::file_type::not_found) {
    throw FileError(
        fmt::format("cannot read '{}': there is no such file; give a KataGo network, or one of {}",
                    model.string(), synthetic_list()));
  }
  return go::load_model(model);
}

Command go_info_command() {
  const auto model = std::make_shared<std::filesystem::path>();
  return {.name = "info",
          .summary = "Check a network, and show its family, size and cost",
          .example = "warpfuse go info b18c384nbt",
          .options = {go_model_option("MODEL", *model)},
          .run = [model](const CommonOptions& common) { return describe(open_go_model(*model, common)); }};
}

Command go_synthesize_command() {
  const auto flags = std::make_shared<SynthesizeFlags>();
  return {.name = "synthesize",
          .summary = "Write a network with random weights, which KataGo reads too",
          .example = "warpfuse go synthesize b20c256 --output b20c256.bin.gz",
          .options = {suggesting({"NAME", &flags->name, "One of " + synthetic_list(), kRequired},
                                 go::synthetic_names),
                      {"-o,--output", &flags->output, "A .bin.gz, .txt.gz, .bin or .txt file", kRequired}},
          .run = [flags](const CommonOptions& common) { return synthesize(*flags, common); }};
}

}  // namespace warpfuse::cli
