#pragma once

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// What `initial_weights` gives this layer.
LayerWeights initial_layer_weights(const Model& model, int layer, uint64_t seed);

}  // namespace warpfuse::spike
