#include "measure/harness.h"

#include <algorithm>
#include <cmath>

#include "measure/conditions.h"
#include "measure/cpu_peak.h"
#include "measure/diagnosis.h"
#include "measure/gpu_instruments.h"
#include "measure/sampling.h"
#include "measure/statistics.h"
#include "measure/summary.h"
#include "measure/tuning_store.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

/// What is found out about a variant beside its samples.
struct Findings {
  Stream stream;
  std::vector<KernelReport> kernels;
  /// The best that was seen between the samples, for a benchmark that is a share of it.
  double cpu_peak_flops = 0;
};

std::string tuning_in_use(const Variant& variant) {
  const std::optional<SearchSpace> space = variant.benchmark.space_on(variant.device);
  return space ? to_string(tuned_settings(variant.device, *space).value_or(Settings())) : "";
}

/// Those that share a GPU share a stream too. Some streams start kernels sooner than others, which would
/// pass for a difference between short calls.
std::vector<Stream> streams_for(std::span<const Variant> variants) {
  std::vector<Stream> streams;
  for (const Variant& variant : variants) {
    const auto earlier = std::ranges::find_if(
        streams, [&](const Stream& stream) { return stream.device().is_same_hardware(variant.device); });
    streams.push_back(earlier == streams.end() ? Stream(variant.device)
                                               : Stream::borrow(variant.device, earlier->native()));
  }
  return streams;
}

bool is_opposed(const Variant& variant) { return variant.benchmark.opponent && variant.device.is_gpu(); }

double tflops_of(const Benchmark& benchmark, double call_us) {
  return benchmark.arithmetic.amount / call_us / 1e6;
}

OpponentResult opponent_result(const Variant& variant, const Series& ours, const Series& theirs,
                               const Options& options) {
  OpponentResult result{.name = variant.benchmark.opponent.value().name,
                        .kernel = theirs.kernel,
                        .error = failures_among(theirs.checks),
                        .checks = theirs.checks};
  if (theirs.is_wrong()) return result;
  result.call_us = summarise(theirs, {}, variant.device, options).call_us;
  result.tflops = tflops_of(variant.benchmark, result.call_us);
  if (ours.speedup_over_opponent) result.ratio = judge(*ours.speedup_over_opponent, options.threshold);
  return result;
}

Result scored(const Variant& variant, const std::string& name, uint32_t seed) {
  Result result = variant.benchmark.score(Stream(variant.device), seed);
  result.name = name;
  result.variant = variant.label;
  result.unit = variant.benchmark.unit;
  result.device = variant.device.description();
  result.compiler = variant.device.compiler();
  result.verified = !result.checks.empty() && std::ranges::all_of(result.checks, &Check::passed);
  if (!*result.verified) result.samples.clear();
  if (!result.samples.empty()) result.estimate = median_with_interval(result.samples);
  result.readings.resize(result.samples.size());
  return result;
}

}  // namespace

Harness::Harness(Options options, TimerMaker timers)
    : options_(std::move(options)), timers_(std::move(timers)) {
  check(options_);
}

Entrant Harness::entrant_for(const Variant& variant, const WorkloadMaker& prepare,
                             const Stream& stream) const {
  return {timers_(stream, variant.cache, options_.clock),
          [&prepare, stream, seed = options_.seed] { return prepare(stream, seed); }};
}

std::vector<std::string> Harness::add_opponents(std::span<const Variant> variants,
                                                std::span<const Stream> streams,
                                                std::vector<Entrant>& entrants) const {
  std::vector<std::string> errors(variants.size());
  for (size_t i = 0; i < variants.size(); ++i) {
    const Variant& variant = variants[i];
    if (!is_opposed(variant)) continue;
    // Our compiler, code path and tunings mean nothing to an opponent, so variants can share one.
    const size_t first = std::ranges::find_if(variants,
                                              [&](const Variant& other) {
                                                return is_opposed(other) && other.cache == variant.cache &&
                                                       other.device.is_same_hardware(variant.device);
                                              }) -
                         variants.begin();
    if (first < i) {
      entrants[i].opponent = entrants[first].opponent;
      errors[i] = errors[first];
      continue;
    }
    try {
      Entrant opponent = entrant_for(variant, variant.benchmark.opponent.value().prepare, streams[i]);
      Sampler(opponent).set_up();
      entrants[i].opponent = entrants.size();
      entrants.push_back(std::move(opponent));
    } catch (const Error& error) {
      errors[i] = error.what();
    }
  }
  return errors;
}

std::vector<Result> Harness::run(std::span<const Variant> variants) {
  std::vector<Result> results;
  if (const Benchmark& first = variants.front().benchmark; first.score) {
    for (const Variant& variant : variants) results.push_back(scored(variant, first.name, options_.seed));
    return results;
  }
  const std::vector<Stream> streams = streams_for(variants);
  std::vector<Findings> findings;
  findings.reserve(streams.size());
  for (const Stream& stream : streams) findings.push_back({stream});
  std::vector<Entrant> entrants;
  for (Findings& own : findings) {
    const Variant& variant = variants[entrants.size()];
    Entrant& entrant = entrants.emplace_back(entrant_for(variant, variant.benchmark.prepare, own.stream));
    if (variant.device.is_gpu())
      entrant.inspect = [&own](const Call& call) { own.kernels = report_kernels(own.stream, call); };
    if (variant.benchmark.unit != kShareOfCpuPeak) continue;
    entrant.between_samples = [&own] {
      own.cpu_peak_flops = std::max(own.cpu_peak_flops, cpu_fma_flops(own.stream.device().threads()));
    };
  }
  const std::vector<std::string> opponent_errors = add_opponents(variants, streams, entrants);

  std::vector<Series> all = entrants.size() == 1 ? std::vector{sample_alone(entrants.front(), options_)}
                                                 : sample_in_turns(entrants, options_);
  for (size_t i = 0; i < variants.size(); ++i) {
    const auto& [label, benchmark, device, cache] = variants[i];
    if (all[i].checks.empty() && !benchmark.may_go_unchecked) all[i].checks = {{"no check", NAN, 0}};
    if (all.front().is_wrong()) all[i].speedup.reset();
    const double peak = findings[i].cpu_peak_flops;
    Options options = options_;
    options.cache = cache;
    std::optional<OpponentResult> opponent;
    if (const std::optional<size_t> place = entrants[i].opponent) {
      opponent = opponent_result(variants[i], all[i], all[*place], options);
    } else if (is_opposed(variants[i])) {
      opponent = {.name = benchmark.opponent.value().name, .error = opponent_errors[i]};
    }
    const bool is_ratio = opponent && opponent->error.empty() && benchmark.opponent.value().is_the_unit;
    const Scale scale = is_ratio ? Scale{benchmark.unit_if_opposed(), opponent->call_us / 1e6}
                                 : Scale{benchmark.unit, benchmark.work() / (peak > 0 ? peak : 1)};
    Result& result = results.emplace_back(summarise(all[i], scale, device, options));
    result.opponent = std::move(opponent);
    result.name = variants.front().benchmark.name;
    result.variant = label;
    result.tuning = tuning_in_use(variants[i]);
    if (!result.estimate) continue;
    if (is_ratio) result.estimate = all[i].speedup_over_opponent.value();
    if (benchmark.arithmetic.amount > 0) result.tflops = tflops_of(benchmark, result.call_us);
    if (peak > 0) result.cpu_peak_gflops = peak / 1e9;
    explain(findings[i].stream, benchmark, std::move(findings[i].kernels), result);
  }
  return results;
}

std::vector<double> Harness::race(std::span<const Variant> variants) const {
  const std::vector<Stream> streams = streams_for(variants);
  std::vector<Entrant> entrants;
  for (const Variant& variant : variants)
    entrants.push_back(entrant_for(variant, variant.benchmark.prepare, streams[entrants.size()]));
  return measure::race(entrants, options_);
}

void Harness::explain(const Stream& stream, const Benchmark& benchmark, std::vector<KernelReport> kernels,
                      Result& result) {
  const auto hold_against_ceiling = [&](const Demand& demand, std::optional<double> known_rate = {}) {
    if (demand.amount == 0 || !demand.measure_rate) return 0.0;
    const double rate = known_rate ? *known_rate : ceilings_.rate(stream, demand);
    result.share_of_ceiling[demand.resource] = demand.amount / (result.call_us / 1e6) / rate;
    return rate;
  };
  Explanation& why = result.why.emplace(Explanation{.flops_per_call = benchmark.arithmetic.amount,
                                                    .bytes_per_call = benchmark.bytes,
                                                    .kernels = std::move(kernels)});
  why.peak_bytes_per_s = hold_against_ceiling(memory_demand(benchmark.bytes));
  if (stream.device().is_gpu()) {
    why.peak_flops_per_s = hold_against_ceiling(benchmark.arithmetic);
    for (const Demand& demand : benchmark.other_gpu_demands) hold_against_ceiling(demand);
  } else {
    std::optional<double> seen = result.cpu_peak_gflops;
    if (seen) *seen *= 1e9;
    why.peak_flops_per_s = hold_against_ceiling(cpu_arithmetic_demand(why.flops_per_call), seen);
  }
  for (KernelReport& kernel : why.kernels) kernel.diagnosis = diagnose_kernel(kernel, why);
  why.diagnosis = diagnose_call(result);
}

}  // namespace warpfuse::measure
