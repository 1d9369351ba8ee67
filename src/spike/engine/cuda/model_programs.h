#pragma once

#include "runtime/cuda/arch.h"
#include "runtime/cuda/program.h"
#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// All that a GPU with so many SMs needs to run and train the model, at any NData. Needs no GPU.
std::vector<cuda::Program> programs_of(const Model& model, const cuda::Arch& arch, int sm_count);

}  // namespace warpfuse::spike
