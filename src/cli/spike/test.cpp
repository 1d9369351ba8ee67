#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"
#include "measure/run_table.h"
#include "spike/train/report.h"

namespace warpfuse::cli {
namespace {

struct SpikeTestFlags {
  SetupFlags setup;
  ReportFlags report;
  bool resets_activity = false;
  std::filesystem::path log;
};

void print_test(const spike::TestResults& results) {
  size_t width = std::string_view("pattern").size();
  for (const spike::PatternResult& pattern : results.patterns) width = std::max(width, pattern.name.size());
  print_result("{:<{}}{}\n", "pattern", width, score_headings(results.scores));
  for (const spike::PatternResult& pattern : results.patterns)
    print_result("{:<{}}{}\n", measure::printable(pattern.name), width, score_cells(pattern.scores));
  print_result("{:<{}}{}\n", "mean", width, score_cells(results.scores));
}

Results test_spikes(const SpikeTestFlags& flags, const CommonOptions& common) {
  refuse_mpirun("test");
  check_outputs({flags.log, flags.report.page},
                {flags.setup.model, flags.setup.patterns, flags.setup.weights});
  const spike::Setup setup = flags.setup.load(common.seed, print_warning);
  if (!setup.weights) print_warning("the network is untrained; give --weights, or a checkpoint as MODEL");
  const std::vector<spike::Tracer> tracers = flags.report.tracers(setup.model);
  const Device device = open_device(common);

  std::optional<ProgressBar> bar;
  const auto show = [&](int64_t done, int64_t trials) {
    if (!bar) bar.emplace(trials, "trials");
    bar->show(done);
  };
  const spike::TestResults results = run_test(device, setup, {flags.resets_activity, show});
  bar.reset();
  print_test(results);

  if (!flags.log.empty()) publish(flags.log, test_log(setup.model, results));
  if (!flags.report.page.empty()) {
    std::vector<Fact> facts = {{"device", device.description()}, {"seed", std::to_string(setup.seed)}};
    for (const auto& [name, value] : results.scores) facts.push_back({name, fmt::format("{:.4f}", value)});
    const spike::Recording recording = record_trials(device, setup, flags.report.trials, tracers);
    publish(flags.report.page, report_page(setup.model, facts, {}, recording));
  }
  Results patterns = Results::array();
  for (const auto& [name, scores, outputs] : results.patterns)
    patterns.push_back({{"name", name}, {"scores", results_of(scores)}, {"outputs", outputs}});
  return {{"model", setup.model.name},
          {"device", device.description()},
          {"scores", results_of(results.scores)},
          {"patterns", patterns}};
}

}  // namespace

Command spike_test_command() {
  const auto flags = std::make_shared<SpikeTestFlags>();
  std::vector<Option> options =
      joined({flags->setup.options(kRequired),
              {{"--fresh", &flags->resets_activity,
                "Reset activity before each trial, so that no pattern's result depends on those before it"},
               {"--log", &flags->log, "Write each pattern's scores and outputs here, as TSV"}},
              flags->report.options()});
  return {.name = "test",
          .summary = "Run one epoch without learning, and score each pattern",
          .example =
              "warpfuse spike test ra25.safetensors\n"
              "  warpfuse spike test ra25 --weights trained.wts.gz --patterns pairs.tsv --log recall.tsv",
          .options = std::move(options),
          .run = [flags](const CommonOptions& common) { return test_spikes(*flags, common); }};
}

}  // namespace warpfuse::cli
