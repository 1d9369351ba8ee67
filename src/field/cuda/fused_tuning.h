// The parameters of a fused pass: its segments' occupancy, and where its grids are computed.
#pragma once

#include <vector>

#include "field/cuda/fused_plan.h"
#include "measure/search_space.h"

namespace warpfuse::field {

/// Whether its kernels have the shapes of Model::infer's or Trainer::train_step's, and so share their
/// tunings.
bool is_tunable(const ModelLayout& layout, const PassKind& kind);

std::vector<measure::Parameter> fused_parameters(const FusedPlan& plan, const PassKind& kind);

/// `settings` are among those of fused_parameters().
Route route_for(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind,
                const FusedPlan& plan, const Settings& settings);

/// Its size is that of a chunk of `batch`, which is all that a kernel sees.
measure::SearchSpace fused_search_space(const Device& device, const ModelLayout& layout, const PassKind& kind,
                                        const FusedPlan& plan, int64_t batch);

}  // namespace warpfuse::field
