// Many shapes of network, each against its ceiling, to show that speed has no cliff between them.
#pragma once

#include <vector>

#include "field/bench/benchmarks.h"

namespace warpfuse::field {

std::vector<NamedModel> spread_models();

/// Adds spread/NAME/train and spread/NAME/infer for each.
void register_spread(measure::Registry& registry, const std::vector<NamedModel>& models);

}  // namespace warpfuse::field
