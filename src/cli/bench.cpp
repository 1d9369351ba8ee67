#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/jobs.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/timing_flags.h"
#include "measure/run_comparison.h"
#include "measure/run_table.h"

namespace warpfuse::cli {
namespace {

struct BenchOptions {
  Selection selection;
  TimingFlags timing;
  bool list = false;
  bool why = false;
  std::vector<std::string> variants;
  std::filesystem::path csv;
};

Results list(const Selection& selection, const std::string& arch) {
  Results names;
  const auto add = [&](const std::string& name) {
    print_result("{}\n", name);
    names.push_back(name);
  };
  for (const measure::Benchmark& benchmark : on_arch(selection.benchmarks(), arch)) add(benchmark.name);
  for (const measure::Aggregate& aggregate : on_arch(selection.aggregates(), arch)) add(aggregate.name);
  return {{"benchmarks", names}};
}

measure::Table table_for(const std::deque<Job>& jobs, const std::vector<measure::Aggregate>& aggregates) {
  measure::Table table;
  for (const measure::Aggregate& aggregate : aggregates) table.make_room(aggregate.name, "");
  for (const Job& job : jobs) {
    for (const measure::Variant& variant : job) {
      table.make_room(variant.benchmark.name, variant.label);
      table.has_clocks = table.has_clocks || variant.device.is_gpu();
    }
  }
  return table;
}

Results run_benchmarks(BenchOptions& options, const CommonOptions& common) {
  measure::Harness harness(options.timing.harness_options(common));
  measure::Run run{.tags = options.timing.tags()};
  const Changes baseline = options.timing.baseline();
  std::vector<Changes> others;
  for (const std::string& text : options.variants) {
    for (Changes& changes : apply_changes(baseline, "--vs", text)) others.push_back(std::move(changes));
  }
  options.selection.load();
  if (options.list) return list(options.selection, common.device.arch);
  check_outputs({options.csv}, {options.selection.config});

  const Device main_device = open_main_device(common, baseline);
  run.environment = measure::environment_of(main_device);
  if (!baseline.label.empty()) run.environment.push_back({"set", baseline.label});
  std::deque<Job> jobs = plan_jobs(options.selection, common.device, baseline, others);
  for (const Job& job : jobs) add_opponent_version(run.environment, job.front());
  const std::vector<measure::Aggregate> aggregates =
      on_arch(options.selection.aggregates(), common.device.arch);
  const measure::Table table = table_for(jobs, aggregates);
  print_result("{}", table.header());

  const InterruptGuard guard;
  int wrong = 0;
  ProgressBar bar(std::ssize(jobs), "benchmarks");
  for (int64_t done = 0; !jobs.empty() && caught_signal() == 0; jobs.pop_front(), ++done) {
    if (!others.empty()) print_result("{}\n", jobs.front().front().benchmark.name);
    bar.show(done, jobs.front().front().benchmark.name);
    for (measure::Result& result : run_job(harness, jobs.front())) {
      print_result("{}{}", table.row(result), options.why ? explanation_lines(result) : "");
      wrong += result.estimate ? 0 : 1;
      run.results.push_back(std::move(result));
    }
  }
  for (const measure::Aggregate& aggregate : aggregates) {
    for (measure::Result& result : aggregate.of(run.results, harness.options().threshold)) {
      if (result.variant == measure::kBaseline) print_result("{}\n", result.name);
      print_result("{}", table.row(result));
      run.results.push_back(std::move(result));
    }
  }
  if (!options.csv.empty()) publish(options.csv, to_csv(run));
  Results report = results_of(run);
  if (wrong > 0) report[kErrorKey] = fmt::format("{} of the benchmarks failed or gave wrong results", wrong);
  return report;
}

}  // namespace

Command bench_command() {
  const auto options = std::make_shared<BenchOptions>();
  return {
      .name = "bench",
      .summary = "Time any part of warpfuse, check its results, and compare ways to run it",
      .example = "warpfuse bench 'field/hash/*/2^18' --vs arch=sm_86 --why --json hash.json",
      .options = options->selection.options(
          "Shell-style patterns of names (default: all)",
          options->timing.options(
              {{"--list", &options->list, "Print the names, and run nothing"},
               {"--vs", &options->variants,
                "A variant to run in turns with the baseline: KEY=VALUE, as for --set. It may be repeated, "
                "and "
                "KEY=1,2,KEY=3,4 is four variants"},
               {"--why", &options->why, "Also print the ceilings, each kernel's figures and a diagnosis"},
               {"--csv", &options->csv, "Also write the results here, for spreadsheets"},
               options->selection.batch_option("This batch size, in place of the usual ones")})),
      .run = [options](const CommonOptions& common) { return run_benchmarks(*options, common); }};
}

}  // namespace warpfuse::cli
