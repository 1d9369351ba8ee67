// This layer knows no workload: the parts above describe theirs like this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/search_space.h"
#include "measure/workload.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::measure {

/// What a call asks of one of a device's units.
struct Demand {
  std::string resource;
  double amount = 0;
  /// Finds the amount that the unit reaches in a second, when it works alone.
  std::function<double(const Stream&)> measure_rate;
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

  // The rest is optional.

  /// A call's FLOPs, and the unit of a GPU that does them. On a CPU they are held against fp32 FMAs.
  Demand arithmetic;
  /// The least that a call moves to and from memory.
  double bytes = 0;
  std::vector<Demand> other_gpu_demands;
  /// Gives nothing where there is nothing to tune.
  std::function<std::optional<SearchSpace>(const Device&)> search_space;

  std::optional<SearchSpace> space_on(const Device& device) const {
    return search_space ? search_space(device) : std::nullopt;
  }
};

/// The unit of a benchmark whose FLOP/s are divided by the CPU's fp32 FMA peak, measured in the same run.
inline constexpr const char* kShareOfCpuPeak = "of peak";

}  // namespace warpfuse::measure
