#pragma once

#include <string_view>

#include "runtime/cuda/program.h"

namespace warpfuse::field {

/// `job` names a struct of formulas/picture.h or formulas/samples.h.
cuda::Program job_program(std::string_view job);

}  // namespace warpfuse::field
