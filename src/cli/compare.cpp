#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "measure/run_comparison.h"
#include "measure/run_table.h"

namespace warpfuse::cli {
namespace {

using measure::printable;

struct CompareOptions {
  std::filesystem::path before;
  std::filesystem::path after;
  bool fails_on_regression = false;
  double threshold = measure::kSavedRunThreshold;
};

Results value_of(const measure::Result* result) {
  return result != nullptr && result->estimate ? Results(result->estimate->value) : Results();
}

std::string unit_of(const measure::ResultChange& change) {
  return (change.after != nullptr ? change.after : change.before)->unit;
}

void print(const measure::RunComparison& comparison) {
  const auto figure = [](const Results& value) {
    return value.is_null() ? "" : fmt::format("{:.5g}", value.get<double>());
  };
  std::vector<Words> rows = {{"name", "A", "B", "unit", "speedup of B (99% interval)"}};
  for (const measure::ResultChange& change : comparison.changes) {
    std::string verdict = change.ratio ? to_string(*change.ratio) : "";
    if (!change.note.empty()) verdict += fmt::format("{}[{}]", verdict.empty() ? "" : "  ", change.note);
    rows.push_back({change.label, figure(value_of(change.before)), figure(value_of(change.after)),
                    unit_of(change), verdict});
  }
  print_table("<>><<", rows);
  print_result("\n{}\n", comparison.differences.empty() ? "The environments are the same."
                                                        : "The environments differ:");
  const auto said = [](const std::string& value) { return value.empty() ? "(none)" : printable(value); };
  for (const auto& [name, before, after] : comparison.differences)
    print_result("  {}: {} -> {}\n", printable(name), said(before), said(after));
}

Results describe(const measure::RunComparison& comparison) {
  Results report = {{"results", Results::array()}, {"differences", Results::object()}};
  for (const measure::ResultChange& change : comparison.changes) {
    Results row = {{"name", change.label},
                   {"unit", unit_of(change)},
                   {"a", value_of(change.before)},
                   {"b", value_of(change.after)},
                   {"regression", change.is_regression()}};
    if (change.ratio) {
      const auto& [value, low, high] = change.ratio->speedup;
      row["ratio"] = {
          {"value", value}, {"low", low}, {"high", high}, {"verdict", name_of(change.ratio->verdict)}};
    }
    if (!change.note.empty()) row["note"] = change.note;
    report["results"].push_back(row);
  }
  for (const auto& [name, before, after] : comparison.differences)
    report["differences"][name] = {{"a", before}, {"b", after}};
  return report;
}

Results compare_runs(const CompareOptions& options) {
  if (!(options.threshold >= 0 && options.threshold <= 1))
    throw UsageError(
        fmt::format("--threshold is {}, but must be from 0 to 1; 0.01 means 1%", options.threshold));
  const measure::Run before = measure::load_run(options.before);
  const measure::Run after = measure::load_run(options.after);
  const measure::RunComparison comparison(before, after, options.threshold);
  if (std::ranges::none_of(comparison.changes,
                           [](const auto& change) { return change.before && change.after; })) {
    throw Error(fmt::format("'{}' and '{}' have no benchmark in common; run the same patterns for both",
                            options.before.string(), options.after.string()));
  }
  print(comparison);
  Results report = describe(comparison);
  const auto regressions = std::ranges::count_if(comparison.changes, &measure::ResultChange::is_regression);
  if (options.fails_on_regression && regressions > 0)
    report[kErrorKey] = fmt::format("{} of the benchmarks became slower or wrong", regressions);
  return report;
}

}  // namespace

Command compare_command() {
  const auto options = std::make_shared<CompareOptions>();
  return {.name = "compare",
          .summary = "Compare two saved runs, and list what differed in their environments",
          .example = "warpfuse compare before.json after.json --fail-on-regression",
          .options = {{"A", &options->before, "The baseline, from `warpfuse bench --json`", kRequired},
                      {"B", &options->after, "The run to judge", kRequired},
                      {"--fail-on-regression", &options->fails_on_regression,
                       "Exit with 1 if anything is slower or wrong in B"},
                      {"--threshold", &options->threshold,
                       fmt::format("Call a ratio this near to 1 no difference (default: {})",
                                   options->threshold)}},
          .run = [options](const CommonOptions& /*common*/) { return compare_runs(*options); }};
}

}  // namespace warpfuse::cli
