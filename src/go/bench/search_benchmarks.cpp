#include "go/bench/search_benchmarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "go/bench/logit_checks.h"
#include "go/bench/rules_benchmarks.h"
#include "measure/statistics.h"
#include "warpfuse/go/features.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go {
namespace {

/// A search ends at the first of these. Its start, with few descents in flight, is part of its time.
constexpr int kVisitsPerDescent = 200;
constexpr double kMostSeconds = 2;

measure::Result score(const Device& device, const std::string& net, int descents, uint32_t seed) {
  const Model model = synthetic_model(net, seed);
  Engine engine({&device, 1}, model, {.seed = seed});
  const std::vector<Position> positions = middle_games(measure::kFewestSamples + 2, kMaxSide, kMaxSide, seed);
  const auto time = [&](const Position& position) {
    return time_search(engine, {position,
                                {.descents = descents},
                                {.visits = kVisitsPerDescent * (descents + 1), .seconds = kMostSeconds}});
  };
  // The first records the GPU's graphs.
  time(positions.front());

  measure::Result result;
  std::vector<double> visits, batch_sizes;
  int64_t unused = -engine.counts().evaluations;
  for (const Position& position : std::span(positions).subspan(1)) {
    const SearchSpeed speed = time(position);
    result.samples.push_back(speed.evaluations_per_s());
    visits.push_back(speed.visits_per_s());
    batch_sizes.push_back(speed.batch_size());
    unused -= std::min({speed.evaluations, speed.nodes, speed.visits});
  }
  unused += engine.counts().evaluations;

  const Features features = features_of(positions.back());
  const Logits logits = engine.evaluate(features);
  result.checks = check_logits(device, model, {&features, 1}, {&logits, 1});
  result.checks.push_back(
      {"evaluations that made no node and visit", static_cast<double>(std::abs(unused)), 0});
  result.note = fmt::format("{:.0f} visits/s, batches of {:.1f}", measure::median(visits),
                            measure::median(batch_sizes));
  return result;
}

std::optional<measure::Benchmark> benchmark_named(const std::string& name) {
  measure::NameParts parts(name);
  if (!parts.take("go")) return std::nullopt;
  const std::string net = parts.take();
  if (!parts.take("search")) return std::nullopt;
  const int64_t descents = parts.take_size().value_or(0);
  if (descents < 1 || descents > kMaxDescents || !parts.empty()) {
    throw ConfigError(
        fmt::format("'{}' is no benchmark; write go/NET/search/DESCENTS, with from 1 to {} in flight", name,
                    kMaxDescents));
  }
  measure::Benchmark benchmark{.name = name, .unit = "evals/s"};
  benchmark.score = [net = synthetic_shape(net).name, descents](const Stream& stream, uint32_t seed) {
    return score(stream.device(), net, static_cast<int>(descents), seed);
  };
  return benchmark;
}

}  // namespace

SearchSpeed time_search(Engine& engine, const SearchRequest& request) {
  engine.clear_cache();
  const int64_t earlier_batches = engine.counts().batches;
  Search search(engine);
  search.start(request);
  search.wait();
  const SearchReport report = search.report({.most_moves = 0}).value();
  return {report.visits, report.evaluations, report.nodes, engine.counts().batches - earlier_batches,
          report.seconds};
}

void register_search_benchmarks(measure::Registry& registry) {
  registry.add_family(benchmark_named);
  for (const char* name : {"b20c256/search/1", "b20c256/search/16", "b20c256/search/96", "b20c256/search/256",
                           "b18c384nbt/search/96", "b6c96/search/256"})
    registry.add(benchmark_named(std::string("go/") + name).value());
}

}  // namespace warpfuse::go
