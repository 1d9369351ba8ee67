#pragma once

#include "warpfuse/go/model.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {

/// Slow and plain: in float64, layer by layer from the model, on a 19x19 grid that is masked to the board.
Logits reference_logits(const Model& model, const Features& position);

}  // namespace warpfuse::go
