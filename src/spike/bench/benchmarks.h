#pragma once

#include "measure/registry.h"

namespace warpfuse::spike {

/// spike/MODEL/NDATA, for any built-in model and any number of patterns side by side.
void register_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::spike
