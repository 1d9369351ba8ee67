#include "measure/ceilings.h"

#include <algorithm>
#include <cmath>

#include "measure/cache_sweep.h"
#include "measure/cpu_peak.h"

namespace warpfuse::measure {
namespace {

double memory_bytes_per_s(const Stream& stream) {
  // A shorter read would show a GPU's time to start and drain.
  const CacheSweep sweep(stream, stream.device().is_gpu() ? int64_t{512} << 20 : 0);
  return static_cast<double>(sweep.bytes()) / shortest_seconds(stream, [&] { sweep.run(); });
}

double cpu_flops_per_s(const Stream& stream) {
  constexpr int kTries = 5;
  double best = 0;
  for (int i = 0; i < kTries; ++i) best = std::max(best, cpu_fma_flops(stream.device().threads()));
  return best;
}

}  // namespace

double shortest_seconds(const Stream& stream, const Call& call) {
  // Long enough for an idle GPU to raise its clock.
  constexpr double kSeconds = 0.15;
  double shortest = INFINITY;
  for (double total = 0; total < kSeconds;) {
    const double seconds = stream.time(call);
    shortest = std::min(shortest, seconds);
    total += seconds;
  }
  return shortest;
}

double Ceilings::rate(const Stream& stream, const Demand& demand) {
  const std::pair key(stream.device().description(), demand.resource);
  if (!rates_.contains(key)) rates_.emplace(key, demand.measure_rate(stream));
  return rates_.at(key);
}

Demand memory_demand(double bytes) { return {"memory", bytes, memory_bytes_per_s}; }
Demand cpu_arithmetic_demand(double flops) { return {"arithmetic", flops, cpu_flops_per_s}; }

}  // namespace warpfuse::measure
