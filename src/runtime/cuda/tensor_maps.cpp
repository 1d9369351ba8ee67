#include "runtime/cuda/tensor_maps.h"

#include <bit>

namespace warpfuse::cuda {
namespace {

constexpr int kNoInterleave = 0;
constexpr int kFillWithZeros = 0;

uint32_t elements_in(int bytes, MappedType type) {
  return bytes / (type == kBits8 ? 1 : type == kBits16 ? 2 : 4);
}

/// The driver numbers them from 0, for lines of 16 bytes.
int swizzle_of(int line_bytes) { return std::countr_zero(static_cast<unsigned>(line_bytes / 16)); }

}  // namespace

TensorMap map_boxes(const MappedTensor<3>& tensor, int line_bytes, int lines) {
  const uint32_t box[] = {elements_in(line_bytes, tensor.type), static_cast<uint32_t>(lines), 1};
  const uint32_t steps[] = {1, 1, 1};
  TensorMap map{};
  check(driver().map_boxes(&map, tensor.type, 3, tensor.data, tensor.extents.data(),
                           tensor.stride_bytes.data(), box, steps, kNoInterleave, swizzle_of(line_bytes),
                           kFetch256BytesToL2, kFillWithZeros),
        "describing a matrix to the copy engine");
  return map;
}

TensorMap map_windows(const MappedTensor<4>& images, const WindowTravel& travel, int line_bytes, int lines) {
  const uint32_t steps[] = {1, static_cast<uint32_t>(travel.stride[0]),
                            static_cast<uint32_t>(travel.stride[1]), 1};
  TensorMap map{};
  check(driver().map_windows(&map, images.type, 4, images.data, images.extents.data(),
                             images.stride_bytes.data(), travel.from_first.data(), travel.from_last.data(),
                             elements_in(line_bytes, images.type), lines, steps, kNoInterleave,
                             swizzle_of(line_bytes), kFetch256BytesToL2, kFillWithZeros),
        "describing images to the copy engine");
  return map;
}

}  // namespace warpfuse::cuda
