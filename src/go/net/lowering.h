#pragma once

#include "go/net/dataflow.h"
#include "warpfuse/go/model.h"

namespace warpfuse::go {

/// The model must pass check(). The last step is the heads' Convolve, which has only `raw`.
Dataflow lower(const Model& model);

}  // namespace warpfuse::go
