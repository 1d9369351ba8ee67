#pragma once

#include <memory>

#include "linalg/cuda/route.h"
#include "linalg/plan.h"

namespace warpfuse::linalg {

/// Compiles and loads the kernels of a tiling that has no obstacle.
std::unique_ptr<Plan> make_tiled_plan(const Device& device, const Route& route, const Tiling& tiling);

}  // namespace warpfuse::linalg
