#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "cli/terminal.h"
#include "cli/timing_flags.h"
#include "measure/run_table.h"
#include "measure/tuner.h"
#include "measure/tuning_store.h"

namespace warpfuse::cli {
namespace {

using measure::to_string;

constexpr int64_t kDefaultBatch = 1 << 18;

struct TuneOptions {
  Selection selection;
  TimingFlags timing;
  bool list = false;
  bool verbose = false;
};

struct Task {
  measure::Variant variant;
  measure::SearchSpace space;
};

/// Benchmarks that come to the same kernels are tuned once.
std::deque<Task> tasks_of(std::deque<Job> jobs) {
  std::deque<Task> tasks;
  for (; !jobs.empty(); jobs.pop_front()) {
    const measure::Variant& variant = jobs.front().front();
    if (variant.benchmark.is_untuned) continue;
    const std::optional<measure::SearchSpace> space = variant.benchmark.space_on(variant.device);
    if (!space) {
      print_warning(fmt::format(
          "{} has nothing to tune: it is deterministic, runs layer by layer, or is a product on the CPU",
          variant.benchmark.name));
      continue;
    }
    const auto is_same = [&](const Task& task) {
      return task.space.tuning({}) == space->tuning({}) &&
             task.variant.device.tuning_key() == variant.device.tuning_key();
    };
    if (std::ranges::none_of(tasks, is_same)) tasks.push_back({variant, *space});
  }
  if (tasks.empty()) throw Error("there is nothing to tune");
  return tasks;
}

Results list(const std::deque<Task>& tasks) {
  Results all = Results::array();
  for (const auto& [variant, space] : tasks) {
    const std::optional<Settings> in_use = measure::tuned_settings(variant.device, space);
    print_result("{}\n", variant.benchmark.name);
    Results entry = {{"name", variant.benchmark.name}, {"defaults", space.defaults}};
    for (const auto& [name, values] : space.parameters) {
      print_result("  {:<10} {:<14} untuned {}{}\n", name, fmt::format("{}", fmt::join(values, ",")),
                   space.defaults.at(name), in_use ? fmt::format(", tuned {}", in_use->at(name)) : "");
      entry["parameters"][name] = values;
    }
    if (in_use) entry["settings"] = *in_use;
    all.push_back(entry);
  }
  return {{"tunings", all}};
}

void print_outcome(const measure::TuningOutcome& outcome, double seconds, bool verbose) {
  const auto raced =
      std::ranges::count_if(outcome.candidates, [](const auto& candidate) { return candidate.speedup > 0; });
  print_result("  {} combinations, {} others fit, {} raced, {:.1f} s\n", outcome.combinations,
               outcome.candidates.size(), raced, seconds);
  for (const auto& [settings, cost, speedup, rejection] : outcome.candidates) {
    // A product has thousands that are never compiled.
    if (verbose ? rejection == measure::kForecastSlow : rejection != measure::kWrongResults) continue;
    print_result("    {:<46} forecast {:.2f}  {}\n", to_string(settings), cost,
                 rejection.empty() ? fmt::format("{:.3f}x", speedup) : measure::printable(rejection));
  }
  for (const measure::Result& result : outcome.finalists) {
    print_result("  {:<48} {:>9.5g} {}{}\n", result.variant, result.estimate.value().value, result.unit,
                 result.ratio ? "  " + to_string(*result.ratio) : "");
  }
}

Results describe(const Task& task, const measure::TuningOutcome& outcome, double seconds) {
  Results candidates = Results::array();
  for (const auto& [settings, cost, speedup, rejection] : outcome.candidates) {
    if (rejection == measure::kForecastSlow) continue;
    candidates.push_back({{"settings", settings}, {"forecast", cost}});
    candidates.back().update(rejection.empty() ? Results{{"speedup", speedup}}
                                               : Results{{"rejected", rejection}});
  }
  return {{"name", task.variant.benchmark.name},
          {"defaults", task.space.defaults},
          {"settings", outcome.winner},
          {"seconds", seconds},
          {"candidates", candidates}};
}

Results run_tuner(TuneOptions& options, const CommonOptions& common) {
  Selection& selection = options.selection;
  if (selection.patterns.empty() && selection.config.empty())
    throw UsageError("give a PATTERN of benchmarks, or --config");
  measure::Harness harness(options.timing.harness_options(common));
  measure::Run run{.tags = options.timing.tags()};
  const Changes baseline = options.timing.baseline();
  if (!baseline.settings.empty()) throw UsageError("--set cannot fix a parameter that is to be tuned");
  if (selection.patterns.empty()) selection.batch = selection.batch.value_or(kDefaultBatch);
  selection.load();

  const Device main_device = open_main_device(common, baseline);
  run.environment = measure::environment_of(main_device);
  // A config alone is tuned for the device that would run it.
  if (selection.patterns.empty()) selection.patterns = {main_device.is_gpu() ? "*[0-9]" : "*/cpu"};
  std::deque<Task> tasks = tasks_of(plan_jobs(selection, common.device, baseline));
  if (options.list) return list(tasks);
  const measure::TuningStore store;
  for (const Task& task : tasks) store.prepare(task.variant.device, task.space);

  const InterruptGuard guard;
  Results tunings = Results::array();
  int failures = 0;
  ProgressBar bar(std::ssize(tasks), "benchmarks");
  for (int64_t done = 0; !tasks.empty() && caught_signal() == 0; tasks.pop_front(), ++done) {
    const auto& [variant, space] = tasks.front();
    print_result("{}\n", variant.benchmark.name);
    bar.show(done);
    try {
      const Stopwatch stopwatch;
      const measure::TuningOutcome outcome = tune(harness, variant, space);
      if (caught_signal() != 0) break;  // half a race must not replace what a whole one stored
      const double seconds = stopwatch.seconds();
      print_outcome(outcome, seconds, options.verbose);
      store.store(variant.device, space, outcome.winner);
      print_result("  {} in {}\n", outcome.winner.empty() ? "kept the defaults," : "stored",
                   store.prepare(variant.device, space).string());
      tunings.push_back(describe(tasks.front(), outcome, seconds));
      std::ranges::copy(outcome.finalists, std::back_inserter(run.results));
    } catch (const Error& error) {
      print_error(fmt::format("{}: {}", variant.benchmark.name, error.what()));
      ++failures;
    }
  }
  Results report = results_of(run);
  report["tunings"] = tunings;
  if (failures > 0) report[kErrorKey] = fmt::format("{} of the benchmarks could not be tuned", failures);
  return report;
}

}  // namespace

Command tune_command() {
  const auto options = std::make_shared<TuneOptions>();
  return {.name = "tune",
          .summary =
              "Find the fastest settings for a model or a product on this device, and store them for the "
              "library to use",
          .example = "warpfuse tune --config model.json --n-inputs 3 --n-outputs 1 --batch 100000",
          .options = options->selection.options(
              "Shell-style patterns of the benchmarks to tune",
              options->timing.options(
                  {options->selection.batch_option(
                       fmt::format("The batch size (default with --config alone: {})", kDefaultBatch)),
                   {"--list", &options->list, "Print the parameters and what is stored, and tune nothing"},
                   {"--verbose", &options->verbose,
                    "Also print what became of each candidate that was compiled"}})),
          .run = [options](const CommonOptions& common) { return run_tuner(*options, common); }};
}

}  // namespace warpfuse::cli
