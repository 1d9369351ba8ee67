#pragma once

#include <cstdint>
#include <vector>

#include "field/layout.h"

namespace warpfuse::field {

/// The parameters that tiny-cuda-nn's PyTorch modules start from, given the same seed. Biases are zero.
std::vector<float> initial_params(const ModelLayout& layout, uint64_t seed);

/// What its C++ trainer makes of a seed first.
uint64_t scrambled_seed(uint32_t seed);

}  // namespace warpfuse::field
