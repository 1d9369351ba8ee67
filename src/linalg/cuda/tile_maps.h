#pragma once

#include "linalg/cuda/kernels/arguments.h"
#include "linalg/cuda/kernels/shape.h"

namespace warpfuse::linalg {

/// Describes a launch's arrays to TMA, in the boxes that hopper_product moves. The GPU must be current.
TensorMaps tile_maps(const KernelShape& shape, const ProductArguments& arguments);

}  // namespace warpfuse::linalg
