// Which units a pathway connects. That follows from the model alone, whatever seed the weights have.
#pragma once

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// These need layers and patterns that `check` accepts. Counting allocates nothing.
int64_t count_synapses(const Model& model, const Path& path);
int64_t count_synapses(const Model& model);
int count_neurons(const Model& model);

/// With only `first_synapses` and `senders` filled.
PathWeights connect(const Model& model, const Path& path);

}  // namespace warpfuse::spike
