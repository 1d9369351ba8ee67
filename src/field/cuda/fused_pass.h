#pragma once

#include <memory>

#include "field/cuda/pass.h"

namespace warpfuse::field {

/// Whether inference would store the features of its grids anyway.
bool is_worth_saving_features(const EncodingLayout& encoding, int64_t n_samples);

/// Launches the kernels of a FusedPlan. `layout` outlives it.
std::unique_ptr<Pass> make_fused_pass(const Device& device, const ModelLayout& layout, const PassKind& kind);

}  // namespace warpfuse::field
