#pragma once

#include <span>
#include <vector>

#include "field/optimizer_backend.h"
#include "runtime/cuda/program.h"

namespace warpfuse::field::optim {

/// One for each pass.
std::vector<cuda::Program> optimizer_programs(std::span<const OptimizerPass> passes);

}  // namespace warpfuse::field::optim
