// Makes tensor maps. Axes go from the innermost out, and the innermost is contiguous. The address and the
// strides are multiples of 16 bytes. The GPU must be current.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/cuda/driver.h"
#include "runtime/cuda/tensor_map.h"

namespace warpfuse::cuda {

template <int Rank>
struct MappedTensor {
  void* data;
  MappedType type;
  std::array<uint64_t, Rank> extents;
  std::array<uint64_t, Rank - 1> stride_bytes;
};

/// For boxes of `lines` lines, which in shared memory are swizzled. `line_bytes` is 16, 32, 64 or 128.
TensorMap map_boxes(const MappedTensor<3>& tensor, int line_bytes, int lines);

/// How far the corner of a convolution's window goes beyond an image's first and last pixels, in x and y.
struct WindowTravel {
  std::array<int, 2> from_first;
  std::array<int, 2> from_last;
  std::array<int, 2> stride;
};

/// For images of (channel, x, y, image). A box has a line of channels for each of `lines` successive windows.
TensorMap map_windows(const MappedTensor<4>& images, const WindowTravel& travel, int line_bytes, int lines);

}  // namespace warpfuse::cuda
