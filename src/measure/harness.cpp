#include "measure/harness.h"

#include <algorithm>
#include <cmath>

#include "measure/cpu_peak.h"
#include "measure/diagnosis.h"
#include "measure/gpu_instruments.h"
#include "measure/sampling.h"
#include "measure/summary.h"
#include "measure/tuning_store.h"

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
  if (!space) return {};
  const std::vector<Tuning> tunings = tunings_for(variant.device, *space);
  const Tuning* tuning = nearest(tunings, space->size);
  return tuning != nullptr ? to_string(tuning->settings) : "";
}

}  // namespace

Harness::Harness(Options options, TimerMaker timers)
    : options_(std::move(options)), timers_(std::move(timers)) {
  check(options_);
}

Entrant Harness::entrant_for(const Variant& variant, const Stream& stream) const {
  return {timers_(stream, variant.cache, options_.clock),
          [&variant, stream, seed = options_.seed] { return variant.benchmark.prepare(stream, seed); }};
}

std::vector<Result> Harness::run(std::span<const Variant> variants) {
  std::vector<Findings> findings;
  for (const Variant& variant : variants) findings.push_back({Stream(variant.device)});
  std::vector<Entrant> entrants;
  for (Findings& own : findings) {
    const Variant& variant = variants[entrants.size()];
    Entrant& entrant = entrants.emplace_back(entrant_for(variant, own.stream));
    if (variant.device.is_gpu())
      entrant.inspect = [&own](const Call& call) { own.kernels = report_kernels(own.stream, call); };
    if (variant.benchmark.unit != kShareOfCpuPeak) continue;
    entrant.between_samples = [&own] {
      own.cpu_peak_flops = std::max(own.cpu_peak_flops, cpu_fma_flops(own.stream.device().threads()));
    };
  }

  std::vector<Series> all = entrants.size() == 1 ? std::vector{sample_alone(entrants.front(), options_)}
                                                 : sample_in_turns(entrants, options_);
  std::vector<Result> results;
  for (size_t i = 0; i < variants.size(); ++i) {
    const auto& [label, benchmark, device, cache] = variants[i];
    if (all[i].checks.empty()) all[i].checks = {{"no check", NAN, 0}};
    if (all.front().is_wrong()) all[i].speedup.reset();
    const double peak = findings[i].cpu_peak_flops;
    Options options = options_;
    options.cache = cache;
    Result& result = results.emplace_back(summarise(
        all[i], {benchmark.unit, benchmark.work_per_call / (peak > 0 ? peak : 1)}, device, options));
    result.name = variants.front().benchmark.name;
    result.variant = label;
    result.tuning = tuning_in_use(variants[i]);
    if (!result.estimate) continue;
    if (peak > 0) result.cpu_peak_gflops = peak / 1e9;
    explain(findings[i].stream, benchmark, std::move(findings[i].kernels), result);
  }
  return results;
}

std::vector<double> Harness::race(std::span<const Variant> variants) const {
  std::vector<Entrant> entrants;
  for (const Variant& variant : variants) entrants.push_back(entrant_for(variant, Stream(variant.device)));
  return measure::race(entrants, options_);
}

void Harness::explain(const Stream& stream, const Benchmark& benchmark, std::vector<KernelReport> kernels,
                      Result& result) {
  const auto hold_against_ceiling = [&](const Demand& demand, std::optional<double> known_rate = {}) {
    if (demand.amount == 0) return 0.0;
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
    const auto seen = result.cpu_peak_gflops ? std::optional(*result.cpu_peak_gflops * 1e9) : std::nullopt;
    why.peak_flops_per_s = hold_against_ceiling(cpu_arithmetic_demand(why.flops_per_call), seen);
  }
  for (KernelReport& kernel : why.kernels) kernel.diagnosis = diagnose_kernel(kernel, why);
  why.diagnosis = diagnose_call(result);
}

}  // namespace warpfuse::measure
