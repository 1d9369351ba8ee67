#include "measure/summary.h"

#include "measure/statistics.h"
#include "measure/throttling.h"

namespace warpfuse::measure {

Result summarise(const Series& series, const Scale& scale, const Device& device, const Options& options) {
  const bool is_time = scale.work_per_call == 0;
  Result result{.unit = is_time ? "us" : scale.unit,
                .checks = series.checks,
                .device = device.description(),
                .compiler = device.compiler(),
                .cache = options.cache == Cache::kHot ? "hot" : "cold",
                .first_call_s = series.first_call_s,
                .kernel = series.kernel};
  if (!series.checks.empty()) result.verified = !series.is_wrong();
  if (series.is_wrong()) return result;

  std::vector<Sample> kept = without_throttled(series.samples);
  result.throttled = std::ssize(series.samples) - std::ssize(kept);
  // A GPU that is throttled nearly all the time has no other speed.
  if (options.drops_throttled && std::ssize(kept) >= kFewestSamples) {
    result.dropped = result.throttled;
  } else {
    kept = series.samples;
  }

  std::vector<double> call_us;
  std::vector<double> call_cycles;
  for (const auto& [seconds, reading] : kept) {
    call_us.push_back(seconds * 1e6);
    if (reading.sm_mhz) call_cycles.push_back(call_us.back() * *reading.sm_mhz);
    result.samples.push_back(is_time ? call_us.back() : scale.work_per_call / seconds);
    result.readings.push_back(reading);
  }
  result.estimate = median_with_interval(result.samples);
  result.call_us = median(call_us);
  if (!call_cycles.empty()) result.call_cycles = median(call_cycles);
  result.settled = has_settled(call_us);
  if (series.speedup) result.ratio = judge(*series.speedup, options.threshold);
  return result;
}

}  // namespace warpfuse::measure
