#include "measure/benchmark.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "measure/cpu_peak.h"

namespace warpfuse::measure {
namespace {

// Long enough for an idle GPU to raise its clocks.
constexpr double kWarmUpSeconds = 0.1;
// Makes the timer's own few microseconds negligible.
constexpr double kGroupSeconds = 0.005;
constexpr int kGroups = 21;

}  // namespace

Result run(const Benchmark& benchmark, const Device& device, uint32_t seed) {
  const Stream stream(device);
  const std::unique_ptr<Workload> workload = benchmark.prepare(stream, seed);
  Result result;
  int64_t calls = 0;

  const auto start = std::chrono::steady_clock::now();
  workload->run(calls++);
  stream.synchronize();
  result.first_call_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  int64_t group = 1;
  const auto time_group = [&] {
    return stream.time([&] {
      for (int64_t i = 0; i < group; ++i) workload->run(calls++);
    });
  };
  for (double warm = 0; warm < kWarmUpSeconds;) {
    const double seconds = time_group();
    warm += std::max(seconds, kGroupSeconds / 10);
    group = std::llround(std::ceil(static_cast<double>(group) * std::min(kGroupSeconds / seconds, 2.0)));
  }

  const bool is_relative = benchmark.unit == kShareOfCpuPeak;
  double peak = is_relative ? 0 : 1;
  std::vector<double> call_seconds;
  for (int i = 0; i < kGroups; ++i) {
    if (is_relative) peak = std::max(peak, cpu_fma_flops(device.threads()));
    call_seconds.push_back(time_group() / static_cast<double>(group));
  }

  result.checks = workload->verify();
  if (result.checks.empty() || !std::ranges::all_of(result.checks, &Check::passed)) return result;
  for (const double seconds : call_seconds)
    result.samples.push_back(benchmark.work_per_call / seconds / peak);
  result.speed = median_with_interval(result.samples);
  result.call_seconds = median_with_interval(call_seconds).value;
  if (is_relative) result.cpu_peak_flops = peak;
  if (benchmark.ceilings && device.is_gpu()) result.ceilings = benchmark.ceilings(stream);
  std::ranges::sort(result.ceilings, {}, &Ceiling::speed);
  return result;
}

}  // namespace warpfuse::measure
