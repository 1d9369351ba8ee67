#pragma once

#include "measure/registry.h"

namespace warpfuse::go {

/// go/NET/net/BATCH, for any synthetic network and batch, then perhaps /9x9 or another square, and
/// /overlapped.
void register_network_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::go
