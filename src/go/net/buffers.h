#pragma once

#include "go/net/dataflow.h"

namespace warpfuse::go {

/// Takes a dataflow in which each tensor has a buffer of its own, numbered below `tensors`, and makes them
/// share. A residual stream stays in place, and any other result takes the buffer that came free last, which
/// is the likeliest to be in a cache.
void share_buffers(Dataflow& dataflow, int tensors);

}  // namespace warpfuse::go
