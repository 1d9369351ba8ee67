// The 16-bit copy of a network that kernels read: its weights in the order of cores, and then its taps.
#pragma once

#include <span>
#include <vector>

#include "texture/cuda/kernels/arguments.h"

namespace warpfuse::texture {

/// For each parameter, in the order of Shape. Biases have kNoPlace.
std::vector<int> working_places(Shape shape);

std::vector<uint16_t> working_copy(Shape shape, std::span<const float> params);

}  // namespace warpfuse::texture
