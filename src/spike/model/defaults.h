// What a layer or a pathway has before a model says anything about it. The values are emer/axon's.
#pragma once

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// Neither is derived yet.
LayerParams default_params(const Layer& layer, const Schedule& schedule);
PathParams default_params(PathType type);

/// What emer/axon's own list of a layer's parameters leaves unsaid: the values of a plain Super layer, and
/// layer 0 for each link that the type has.
LayerParams unlisted_params(LayerType type);

}  // namespace warpfuse::spike
