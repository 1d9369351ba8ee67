// NVRTC reads this header too.
#pragma once

namespace warpfuse::cuda {

/// Describes a tensor to Hopper's copy engine. A kernel takes it as a `__grid_constant__` parameter.
struct alignas(128) TensorMap {
  unsigned char opaque[128];
};

}  // namespace warpfuse::cuda
