#pragma once

#include <memory>

#include "field/cuda/pass.h"

namespace warpfuse::field {

/// Launches the kernels of a FusedPlan. `layout` outlives it.
std::unique_ptr<Pass> make_fused_pass(const Device& device, const ModelLayout& layout, const PassKind& kind);

}  // namespace warpfuse::field
