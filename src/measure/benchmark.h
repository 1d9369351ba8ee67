// Timing one workload. This layer knows no workload: the parts above register theirs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/statistics.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::measure {

/// A result held against a reference.
struct Check {
  std::string what;
  double error;
  double limit;

  bool passed() const { return error <= limit; }  // so a NaN fails
};

class Workload {
 public:
  virtual ~Workload() = default;

  /// Queues one call. `call` counts from 0, so that calls can take turns among several buffers.
  virtual void run(int64_t call) = 0;
  /// After the timing: checks what the timed code computes.
  virtual std::vector<Check> verify() = 0;
};

/// The speed, in the benchmark's unit, at which one resource of the device would be used up.
struct Ceiling {
  std::string resource;
  double speed;
};

struct Benchmark {
  /// A last component of "cpu" or "sm_XX" chooses that code path; without one it is the GPU's own.
  std::string name;
  std::string unit;
  /// What one call does, in the unit times seconds. For a share of the CPU's peak, its FLOPs.
  double work_per_call;
  std::function<std::unique_ptr<Workload>(const Stream& stream, uint32_t seed)> prepare;
  /// CPU threads, unless the user says otherwise; 0 for all.
  int threads = 0;
  /// Optional, and asked only of a GPU.
  std::function<std::vector<Ceiling>(const Stream& stream)> ceilings;
};

/// The unit of a benchmark whose FLOP/s are divided by the CPU's fp32 FMA peak, measured in the same run.
inline constexpr const char* kShareOfCpuPeak = "of peak";

struct Result {
  std::vector<Check> checks;
  /// A wrong result has no speed.
  std::optional<Estimate> speed;
  std::vector<double> samples;
  double call_seconds = 0;
  /// The first call, which compiles or loads the kernels, and is left out of the rest.
  double first_call_seconds = 0;
  std::optional<double> cpu_peak_flops;
  /// The lowest first.
  std::vector<Ceiling> ceilings;
};

/// Warms up, then times groups of back-to-back calls.
Result run(const Benchmark& benchmark, const Device& device, uint32_t seed);

}  // namespace warpfuse::measure
