#pragma once

#include <cstdint>
#include <vector>

#include "measure/registry.h"
#include "warpfuse/go/position.h"

namespace warpfuse::go {

/// Separate games under Chinese rules, stopped after moves on 20% to 60% of the points. The players answer
/// locally, capture and flee, so there are fights and ladders. A seed gives the same games everywhere.
std::vector<Position> middle_games(int count, int width, int height, uint32_t seed);

/// go/features/cpu and go/moves/cpu.
void register_rules_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::go
