#include "spike/bench/benchmarks.h"

#include <fmt/core.h>

#include "base/text.h"
#include "measure/statistics.h"
#include "spike/bench/checks.h"
#include "spike/bench/timing.h"

namespace warpfuse::spike {
namespace {

constexpr double kSampleSeconds = 0.15;
constexpr size_t kUsualSamples = 8;
/// Slow rows make do with fewer samples.
constexpr double kRowSeconds = 3;
constexpr size_t kLeastSamples = 2;

/// A sample is a whole number of slow periods, so that slow adaptation has its true share of each.
measure::Result score_training(const Device& device, const std::string& model, int ndata, uint32_t seed) {
  Trainer trainer(device, {.model = built_in_model(model), .ndata = ndata, .seed = seed});
  measure::Result result{.first_call_s = warm_up(trainer)};
  const Strengths before = strengths_of(trainer.network());

  const int64_t period = slow_period(trainer.network());
  int64_t all_trials = 0;
  for (double total_s = 0; result.samples.size() < (total_s < kRowSeconds ? kUsualSamples : kLeastSamples);) {
    int64_t trials = 0;
    double seconds = 0;
    for (; seconds < kSampleSeconds; trials += period) seconds += time_trials(trainer, period);
    result.samples.push_back(static_cast<double>(trials * ndata) / seconds);
    all_trials += trials;
    total_s += seconds;
  }
  const double pattern_s = 1 / measure::median(result.samples);
  result.call_us = 1e6 * pattern_s * ndata;
  result.note = fmt::format("{:.3g} ms a pattern, over {} patterns", 1e3 * pattern_s, all_trials * ndata);
  result.checks = check_training(trainer, before);
  return result;
}

std::optional<measure::Benchmark> training_benchmark(const std::string& name) {
  measure::NameParts parts(name);
  if (!parts.take("spike")) return std::nullopt;
  const std::string model = parts.take();
  const int64_t ndata = parts.take_size().value_or(0);
  if (ndata < 1 || ndata > kMaxData || !parts.empty())
    throw ConfigError(fmt::format(
        "'{}' is no benchmark; write spike/MODEL/NDATA, where NData is from 1 to {}", name, kMaxData));
  measure::Benchmark benchmark{.name = name, .unit = "trials/s"};
  benchmark.score = [model, ndata](const Stream& stream, uint32_t seed) {
    return score_training(stream.device(), model, static_cast<int>(ndata), seed);
  };
  return benchmark;
}

}  // namespace

void register_benchmarks(measure::Registry& registry) {
  registry.add_family([](const std::string& name) {
    std::optional<measure::Benchmark> benchmark = training_benchmark(name);
    if (benchmark) built_in_model(split(name, '/')[1]);  // which refuses an unknown one before anything runs
    return benchmark;
  });
  for (const char* name :
       {"choose/1", "choose/16", "ra25/1", "bench1024/16", "lvis/16", "choose/16/cpu", "bench625/16/cpu"})
    registry.add(training_benchmark(std::string("spike/") + name).value());
}

}  // namespace warpfuse::spike
