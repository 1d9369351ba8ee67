#include "cli/spike/setup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "measure/run_table.h"
#include "spike/model/built_in.h"
#include "spike/train/mpi.h"

namespace warpfuse::cli {
namespace {

size_t score_width(const spike::Score& score) { return 2 + std::max<size_t>(score.name.size(), 7); }

spike::Setup saved_setup(const std::filesystem::path& path) {
  const io::Safetensors checkpoint = io::read_safetensors(path);
  try {
    return spike::setup_of(checkpoint);
  } catch (const Error& error) {
    throw FileError(fmt::format("cannot use '{}': {}", path.string(), error.what()));
  }
}

}  // namespace

Words spike_model_names() {
  Words names;
  for (const spike::BuiltInFile& file : spike::built_in_files()) names.emplace_back(file.name);
  return names;
}

Option SetupFlags::model_option(bool is_required) {
  const std::string help = fmt::format("{} or benchUNITS; a JSON file; or a .safetensors checkpoint{}",
                                       fmt::join(spike_model_names(), ", "),
                                       model.empty() ? "" : fmt::format(" (default: {})", model.string()));
  return suggesting({"MODEL", &model, help, is_required}, spike_model_names);
}

Option SetupFlags::assignment_option() {
  return {"--set", &assignments,
          "Change a parameter of the layers or pathways of a name, class or type, such as "
          "Hidden1:Inhib.Layer.Gi=1.1. "
          "It may be repeated"};
}

std::vector<Option> SetupFlags::options(bool needs_model) {
  return {model_option(needs_model),
          {"--patterns", &patterns,
           "A table of patterns, as emergent's TSV or a CSV (default: drawn from --seed)"},
          {"--weights", &weights, "Start from these, in emer/axon's .wts or .wts.gz format"},
          {.names = "--ndata",
           .target = &ndata,
           .help = "Patterns side by side, in each process (default: the model's)",
           .at_most = spike::kMaxData},
          assignment_option()};
}

void warn_of_unused_seed(uint64_t seed, const WarningHandler& warn) {
  if (warn && seed != CommonOptions{}.seed)
    warn(
        "--seed has no effect, since a checkpoint keeps its own; for another, start from its --save-weights");
}

spike::Setup SetupFlags::load(uint64_t seed, const WarningHandler& warn) const {
  if (extension_of(model) == ".safetensors") warn_of_unused_seed(seed, warn);
  spike::Setup setup = extension_of(model) == ".safetensors"
                           ? saved_setup(model)
                           : spike::Setup{.model = spike::load_model(model.string(), warn), .seed = seed};
  for (const std::string& assignment : assignments) set_parameter(setup.model, assignment);
  if (!patterns.empty()) setup.patterns = spike::read_patterns(patterns, setup.model);
  if (!weights.empty()) setup.weights = spike::read_weights(weights, setup.model, setup.seed);
  setup.warn = warn;
  if (ndata) setup.ndata = static_cast<int>(*ndata);
  return setup;
}

std::vector<Option> ReportFlags::options() {
  return {{"--report", &page, "Write an HTML page with the scores, a spike raster and traces"},
          {"--trace", &traces,
           "For --report, LAYER:VARIABLE or LAYER:VARIABLE:UNIT, such as Output:Vm:3. It may be repeated"},
          {.names = "--report-trials",
           .target = &trials,
           .help = "Trials in the raster and the traces (default: 3)",
           .at_most = 100}};
}

std::vector<spike::Tracer> ReportFlags::tracers(const spike::Model& model) const {
  if (traces.empty()) return spike::usual_tracers(model);
  if (page.empty()) throw UsageError("--trace needs --report");
  std::vector<spike::Tracer> tracers;
  for (const std::string& text : traces) {
    try {
      tracers.push_back(spike::parse_tracer(text, model));
    } catch (const ConfigError& error) {
      throw UsageError(fmt::format("--trace {}: {}", text, error.what()));
    }
  }
  return tracers;
}

void refuse_mpirun(std::string_view command) {
  if (spike::launched_processes() > 1)
    throw UsageError(fmt::format("'spike {}' runs in one process; start it without mpirun", command));
}

std::string size_of(const spike::Model& model, const spike::Weights& weights) {
  int64_t neurons = 0;
  size_t synapses = 0;
  for (const spike::Layer& layer : model.layers) neurons += layer.units();
  for (const spike::PathWeights& path : weights.paths) synapses += path.senders.size();
  return fmt::format("{}: {} layers, {} neurons, {} synapses", measure::printable(model.name),
                     model.layers.size(), neurons, synapses);
}

std::string score_headings(std::span<const spike::Score> scores) {
  std::string headings;
  for (const spike::Score& score : scores) headings += fmt::format("{:>{}}", score.name, score_width(score));
  return headings;
}

std::string score_cells(std::span<const spike::Score> scores) {
  std::string cells;
  for (const spike::Score& score : scores) cells += fmt::format("{:>{}.4f}", score.value, score_width(score));
  return cells;
}

Results results_of(std::span<const spike::Score> scores) {
  Results results = Results::object();
  for (const auto& [name, value] : scores) results[name] = value;
  return results;
}

}  // namespace warpfuse::cli
