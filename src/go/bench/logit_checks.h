#pragma once

#include <span>
#include <vector>

#include "warpfuse/go/model.h"
#include "warpfuse/go/records.h"
#include "warpfuse/measure/result.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::go {

/// Holds some of the `logits` that `device` gave against other code's: a GPU's against the CPU's, and the
/// CPU's against the float64 reference.
std::vector<measure::Check> check_logits(const Device& device, const Model& model,
                                         std::span<const Features> positions, std::span<const Logits> logits);

}  // namespace warpfuse::go
