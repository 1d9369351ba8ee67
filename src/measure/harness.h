#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "measure/benchmark.h"
#include "measure/ceilings.h"
#include "measure/sampler.h"
#include "warpfuse/measure/measure.h"

namespace warpfuse::measure {

/// One way to run a benchmark. The device brings the code path, threads, compiler and tunings.
struct Variant {
  std::string label;
  Benchmark benchmark;
  Device device;
  Cache cache = Cache::kHot;
};

/// Runs benchmarks and explains their results. One with no check to pass counts as wrong.
class Harness {
 public:
  using TimerMaker = std::function<std::unique_ptr<Timer>(const Stream&, Cache, Clock)>;

  /// Each variant has its own `cache`.
  explicit Harness(Options options, TimerMaker timers = make_timer);

  const Options& options() const { return options_; }

  /// One variant is timed alone. Several take turns, and are compared with the first, whose name they get. On
  /// a GPU, a benchmark's opponent takes turns too; if it cannot run, the result says why.
  std::vector<Result> run(std::span<const Variant> variants);
  Result run(const Variant& variant) { return run({&variant, 1}).front(); }

  /// As measure::race.
  std::vector<double> race(std::span<const Variant> variants) const;

 private:
  Entrant entrant_for(const Variant& variant, const WorkloadMaker& prepare, const Stream& stream) const;
  /// Appends them to the variants' own entrants. Returns, for each variant, why its opponent cannot run.
  std::vector<std::string> add_opponents(std::span<const Variant> variants, std::span<const Stream> streams,
                                         std::vector<Entrant>& entrants) const;
  void explain(const Stream& stream, const Benchmark& benchmark, std::vector<KernelReport> kernels,
               Result& result);

  Options options_;
  TimerMaker timers_;
  Ceilings ceilings_;
};

}  // namespace warpfuse::measure
