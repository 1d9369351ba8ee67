#pragma once

#include "field/cpu/tiling.h"
#include "field/formulas/adam.h"

namespace warpfuse::field {

/// Steps the parameters in `range` and zeroes their gradient, on the calling thread.
void adam_step(const AdamRule& rule, const AdamState& state, float* params, Range range);

}  // namespace warpfuse::field
