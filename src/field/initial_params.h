#pragma once

#include <cstdint>
#include <vector>

#include "field/layout.h"

namespace warpfuse::field {

/// The parameters that tiny-cuda-nn's trainer starts from, given the same seed. Biases are zero.
std::vector<float> initial_params(const ModelLayout& layout, uint32_t seed);

}  // namespace warpfuse::field
