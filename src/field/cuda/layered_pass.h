#pragma once

#include <memory>

#include "field/cuda/layered_plan.h"
#include "field/cuda/pass.h"

namespace warpfuse::field {

std::unique_ptr<Pass> make_layered_pass(const Device& device, LayeredPlan plan);

}  // namespace warpfuse::field
