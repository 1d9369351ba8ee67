// What a compiled kernel takes of an SM, and so how many of its blocks share one. Needs no GPU.
#pragma once

#include <string>
#include <string_view>

#include "runtime/cuda/arch.h"

namespace warpfuse::cuda {

struct Resources {
  int registers = 0;     ///< of a thread
  int shared_bytes = 0;  ///< of a block, static and dynamic
  int spilled_bytes = 0;
  bool serializes_wgmma = false;

  /// What rules the kernel out of a tuning, or empty.
  std::string defect() const;
};

/// From ptxas's part of a compiler's `log`.
Resources resources_of(std::string_view kernel, std::string_view log, int dynamic_shared_bytes);

struct Occupancy {
  /// 0 if not even one fits.
  int blocks_per_sm;
  /// "threads", "blocks", "registers" or "shared memory".
  std::string_view limited_by;
};

Occupancy occupancy_of(const Arch& arch, const Resources& resources, int threads);

}  // namespace warpfuse::cuda
