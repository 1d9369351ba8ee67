#pragma once

#include <memory>

#include "field/cuda/pass.h"

namespace warpfuse::field {

/// Launches the kernels of an EncodingPlan.
std::unique_ptr<Pass> make_encoding_pass(const Device& device, const ModelLayout& layout,
                                         const PassKind& kind);

}  // namespace warpfuse::field
