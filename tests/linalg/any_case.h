// Random cases that a device can run. A seed gives the same sizes, types and strides with every standard
// library.
#pragma once

#include "trial.h"

namespace warpfuse::linalg {

GemmCase any_gemm(const Device& device, uint32_t seed);
ConvCase any_conv(const Device& device, uint32_t seed);

}  // namespace warpfuse::linalg
