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
  /// Finds the amount that the unit reaches in a second, when it works alone. Empty if no ceiling is known.
  std::function<double(const Stream&)> measure_rate;
};

using WorkloadMaker = std::function<std::unique_ptr<Workload>(const Stream& stream, uint32_t seed)>;

/// Another library's way to do a benchmark's work on a GPU. It is timed in turns with ours, and checked.
struct Opponent {
  std::string name;
  /// Throws Error if the library is absent, or lacks the problem.
  WorkloadMaker prepare;
  /// Throws Error if it is absent.
  std::function<std::string()> version;
  /// Whether results are speedups over it, in the unit "x NAME", for as long as it runs and is right.
  bool is_the_unit = false;
};

struct Benchmark {
  /// A last component of "cpu" or "sm_XX" chooses that code path; without one it is the GPU's own.
  std::string name;
  std::string unit;
  /// What one call does, in the unit times seconds. For a share of the CPU's peak, its FLOPs.
  double work_per_call = 0;
  WorkloadMaker prepare;
  /// CPU threads, unless the user says otherwise; 0 for all.
  int threads = 0;

  // The rest is optional.

  /// In the place of work_per_call, if that depends on data which a mere list should not load.
  std::function<double()> find_work_per_call;
  /// A call's FLOPs, and the unit of a GPU that does them. On a CPU they are held against fp32 FMAs.
  Demand arithmetic;
  /// The least that a call moves to and from memory.
  double bytes = 0;
  std::vector<Demand> other_gpu_demands;
  /// Gives nothing where there is nothing to tune.
  std::function<std::optional<SearchSpace>(const Device&)> search_space;
  std::optional<Opponent> opponent;
  /// For what is not a speed, or not one of queued work. It takes the place of `prepare`, and gives a
  /// result's samples, checks and note.
  std::function<Result(const Stream& stream, uint32_t seed)> score;
  /// Stored tunings do not apply to it, and `warpfuse tune` passes over it.
  bool is_untuned = false;
  /// Only at a user's request. Otherwise a workload with no check to pass counts as wrong.
  bool may_go_unchecked = false;

  double work() const { return find_work_per_call ? find_work_per_call() : work_per_call; }
  std::optional<SearchSpace> space_on(const Device& device) const {
    return search_space ? search_space(device) : std::nullopt;
  }
  std::string unit_if_opposed() const {
    return opponent && opponent->is_the_unit ? "x " + opponent->name : unit;
  }
};

/// The unit of a benchmark whose FLOP/s are divided by the CPU's fp32 FMA peak, measured in the same run.
inline constexpr const char* kShareOfCpuPeak = "of peak";

}  // namespace warpfuse::measure
