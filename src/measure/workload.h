#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// Several calls that are queued as one, so that the host's time for each does not count.
struct Burst {
  int64_t calls = 1;
  std::function<void()> run;
};

class Workload {
 public:
  virtual ~Workload() = default;

  /// Queues one call. `call` counts from 0, so that calls can take turns among several buffers.
  virtual void run(int64_t call) = 0;
  /// After the first call. If it gives a burst, that is timed in the place of single calls.
  virtual std::optional<Burst> burst(int64_t /*most_calls*/) { return std::nullopt; }
  /// After the timing: checks what the timed code computes.
  virtual std::vector<Check> verify() = 0;
  /// What it chose to run, if that is worth reporting.
  virtual std::string kernel() const { return {}; }
};

}  // namespace warpfuse::measure
