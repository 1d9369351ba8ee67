#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/go/engine_setup.h"
#include "cli/terminal.h"
#include "go/bench/rules_benchmarks.h"
#include "go/bench/search_benchmarks.h"
#include "go/config/search_keys.h"
#include "measure/statistics.h"

namespace warpfuse::cli {
namespace {

struct BenchmarkFlags {
  EngineFlags engine{.model = "b20c256"};
  std::optional<int64_t> visits;
  std::string descents;
  int64_t positions = 2;
  int64_t repeats = 3;
  int64_t board_size = go::kMaxSide;
};

/// More descents in flight make each visit worth a little less, so they must buy this much speed.
constexpr double kLeastGain = 1.05;

std::vector<int> listed_descents(const std::string& list) {
  std::vector<int> all;
  for (const std::string& word : split(list, ',')) {
    go::SearchSettings settings;
    try {
      set_search_key(settings, "numSearchThreads", word);
    } catch (const ConfigError& error) {
      throw UsageError(fmt::format("-t takes a list such as 36,48,64: {}", error.what()));
    }
    all.push_back(settings.params.descents);
  }
  return all;
}

/// As if they were one long search.
go::SearchSpeed time_searches(go::Engine& engine, std::span<const go::Position> positions,
                              const go::SearchSettings& settings) {
  go::SearchSpeed total;
  for (const go::Position& position : positions) {
    if (caught_signal() != 0) break;
    total += time_search(engine, {position, settings.params, settings.limits});
  }
  return total;
}

/// The median over the repeats, with its least and its most.
template <class Rate>
Results spread_of(const std::vector<go::SearchSpeed>& speeds, Rate rate) {
  std::vector<double> values(speeds.size());
  std::ranges::transform(speeds, values.begin(),
                         [&](const go::SearchSpeed& speed) { return std::invoke(rate, speed); });
  return {{"median", measure::median(values)},
          {"least", std::ranges::min(values)},
          {"most", std::ranges::max(values)}};
}

std::string cell(const Results& spread, int decimals) {
  return fmt::format("{1:.{0}f} ({2:.{0}f} to {3:.{0}f})", decimals, spread["median"].get<double>(),
                     spread["least"].get<double>(), spread["most"].get<double>());
}

Results benchmark(const BenchmarkFlags& flags, const CommonOptions& common) {
  std::vector<int> counts = listed_descents(flags.descents);
  go::Config config = load_config(flags.engine);
  go::SearchSettings settings;
  read_search_keys(config, settings);
  const auto [devices, engine] = open_engine(flags.engine, config, common);
  const int usual = engine->usual_descents();
  if (counts.empty())
    counts = {std::max(1, usual / 4), std::max(1, usual / 2), usual, std::min(2 * usual, go::kMaxDescents)};
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  const auto side = static_cast<int>(flags.board_size);
  const std::vector<go::Position> positions =
      go::middle_games(static_cast<int>(flags.positions), side, side, common.seed);
  // A config's limits are for play, and mostly too low to time.
  settings.limits = flags.visits ? go::SearchLimits{.visits = *flags.visits} : go::SearchLimits{.seconds = 1};

  constexpr const char* kRow = "{:>16}  {:<28} {:<28} {:<28} {}\n";
  print_result("{} on {} middle games of {}x{}: medians of {} repeats, with their ranges\n",
               engine->model().name, positions.size(), side, side, flags.repeats);
  print_result(kRow, "numSearchThreads", "visits/s", "nnEvals/s", "nnBatches/s", "avgBatchSize");
  Results rows = Results::array();
  int recommended = 0;
  double recommended_rate = 0;
  const InterruptGuard guard;
  ProgressBar bar(flags.repeats * std::ssize(counts), "repeats");
  for (const int descents : counts) {
    settings.params.descents = descents;
    std::vector<go::SearchSpeed> speeds;
    // A GPU records a graph for each size of batch when it first meets it.
    time_search(*engine, {positions.front(), settings.params, {.seconds = 0.2}});
    while (std::ssize(speeds) < flags.repeats && caught_signal() == 0) {
      bar.show(flags.repeats * std::ssize(rows) + std::ssize(speeds));
      speeds.push_back(time_searches(*engine, positions, settings));
    }
    if (caught_signal() != 0) break;
    const Results row = {{"numSearchThreads", descents},
                         {"visits/s", spread_of(speeds, &go::SearchSpeed::visits_per_s)},
                         {"nnEvals/s", spread_of(speeds, &go::SearchSpeed::evaluations_per_s)},
                         {"nnBatches/s", spread_of(speeds, &go::SearchSpeed::batches_per_s)},
                         {"avgBatchSize", spread_of(speeds, &go::SearchSpeed::batch_size)}};
    const double rate = row["visits/s"]["median"];
    const int decimals = rate < 1000 ? 1 : 0;
    print_result(kRow, descents, cell(row["visits/s"], decimals), cell(row["nnEvals/s"], decimals),
                 cell(row["nnBatches/s"], decimals), cell(row["avgBatchSize"], 1));
    rows.push_back(row);
    if (rate > kLeastGain * recommended_rate) recommended = descents, recommended_rate = rate;
  }
  Results results = {
      {"device", devices.front().description()}, {"model", engine->model().name}, {"rows", rows}};
  if (caught_signal() != 0) return results;
  print_result("Recommended: numSearchThreads = {}. No larger setting here is 5% faster.\n", recommended);
  results["recommended"] = recommended;
  return results;
}

}  // namespace

Command go_benchmark_command() {
  const auto flags = std::make_shared<BenchmarkFlags>();
  std::vector<Option> options =
      joined({engine_options(flags->engine),
              {{"-v,--visits", &flags->visits,
                "Visits for each position (default: those of one second, whatever the config's limits)"},
               {"-t,--search-threads", &flags->descents,
                "Values of numSearchThreads, with commas (default: four round the usual one)"},
               {.names = "-n,--numpositions",
                .target = &flags->positions,
                .help = "Positions in a repeat (default: 2)",
                .at_most = 1000},
               {.names = "--repeats",
                .target = &flags->repeats,
                .help = "For each value (default: 3)",
                .at_most = 1000},
               {.names = "--boardsize",
                .target = &flags->board_size,
                .help = "The board's side (default: 19)",
                .at_least = go::kMinSide,
                .at_most = go::kMaxSide}}});
  return {.name = "benchmark",
          .summary = "Time searches with more or fewer descents in flight, and recommend a setting",
          .example = "warpfuse go benchmark -model b20c256 -v 100000 -t 36,48,64,80,96",
          .options = std::move(options),
          .run = [flags](const CommonOptions& common) { return benchmark(*flags, common); }};
}

}  // namespace warpfuse::cli
