#pragma once

#include <cstdint>
#include <vector>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

class Workload {
 public:
  virtual ~Workload() = default;

  /// Queues one call. `call` counts from 0, so that calls can take turns among several buffers.
  virtual void run(int64_t call) = 0;
  /// After the timing: checks what the timed code computes.
  virtual std::vector<Check> verify() = 0;
};

}  // namespace warpfuse::measure
