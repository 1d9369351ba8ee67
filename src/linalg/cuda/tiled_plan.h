#pragma once

#include <memory>

#include "linalg/cuda/route.h"
#include "linalg/plan.h"

namespace warpfuse::linalg {

class GpuPlan : public Plan {
 public:
  /// Runs another GEMM with the same kernels. Its sizes are no larger than the plan's and not 0, and its
  /// strides are as aligned. No operand may need packing. Lines are still read and written in whole chunks,
  /// so a k that is contiguous must be followed by zeros up to a chunk's end.
  virtual void run_smaller(const Stream& stream, const Product& product, void* workspace) const = 0;
};

/// Compiles and loads the kernels of a tiling that has no obstacle.
std::unique_ptr<GpuPlan> make_tiled_plan(const Device& device, const Route& route, const Tiling& tiling);

}  // namespace warpfuse::linalg
