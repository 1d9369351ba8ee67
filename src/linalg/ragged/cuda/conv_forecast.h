#pragma once

#include "linalg/ragged/cuda/convolution.h"

namespace warpfuse::ragged {

/// Roughly how long a convolution takes when others come before and after it.
double forecast_cycles(const ConvProblem& problem, const ConvShape& shape, int rows, int sm_count);

}  // namespace warpfuse::ragged
