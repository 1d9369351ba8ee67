#include "linalg/cuda/tile_maps.h"

#include "runtime/cuda/tensor_maps.h"

namespace warpfuse::linalg {
namespace {

cuda::MappedType bits_of(Type type) {
  return bytes_of(type) == 1 ? cuda::kBits8 : bytes_of(type) == 2 ? cuda::kBits16 : cuda::kBits32;
}

/// Tensor cores would truncate fp32, so TMA rounds it.
cuda::MappedType operand_type(Type type) { return type == Type::kF32 ? cuda::kTf32 : bits_of(type); }

/// `sharers` blocks each load a part of a tile of `tile_rows`.
cuda::TensorMap operand_map(const KernelShape& shape, const Matrices& matrices, uint64_t batch, uint64_t rows,
                            uint64_t k, bool is_k_major, int tile_rows, int sharers) {
  const uint64_t bytes = bytes_of(shape.a_type);
  const cuda::MappedTensor<3> tensor{
      matrices.data,
      operand_type(shape.a_type),
      {is_k_major ? k : rows, is_k_major ? rows : k, matrices.batch_stride != 0 ? batch : 1},
      {bytes * (is_k_major ? matrices.row_stride : matrices.col_stride), bytes * matrices.batch_stride}};
  return is_k_major ? cuda::map_boxes(tensor, kLineBytes, tile_rows / sharers)
                    : cuda::map_boxes(tensor, line_bytes(tile_rows * bytes_of(shape.a_type)),
                                      shape.tile_k / sharers);
}

cuda::TensorMap image_map(const KernelShape& shape, char* data, const Patches& patches) {
  const auto& [images, image_pitch, y, x, channels, channel_pitch] = patches;
  const uint64_t bytes = bytes_of(shape.a_type);
  const auto from_last = [](const Slide& slide) { return slide.padding - (slide.taps - 1) * slide.dilation; };
  const auto extent = [](int64_t count) { return static_cast<uint64_t>(count); };
  return cuda::map_windows({data,
                            operand_type(shape.a_type),
                            {extent(channels), extent(x.extent), extent(y.extent), extent(images)},
                            {bytes * x.pitch, bytes * y.pitch, bytes * image_pitch}},
                           {{-x.padding, -y.padding}, {from_last(x), from_last(y)}, {x.stride, y.stride}},
                           kLineBytes, shape.loaded_m / shape.cluster_n);
}

cuda::TensorMap output_map(const KernelShape& shape, const Outputs& outputs, uint64_t splits) {
  const uint64_t bytes = bytes_of(shape.d_type);
  // Only the sums of splits end inside a chunk, and they are padded.
  const uint64_t cols = round_up<uint64_t>(outputs.n, kChunkBytes / bytes);
  return cuda::map_boxes({outputs.d.data,
                          bits_of(shape.d_type),
                          {cols, static_cast<uint64_t>(outputs.m), splits * outputs.batch},
                          {bytes * outputs.d.row_stride, bytes * outputs.d.batch_stride}},
                         shape.slab_row_bytes(), kStripRows);
}

}  // namespace

TensorMaps tile_maps(const KernelShape& shape, const ProductArguments& arguments) {
  const auto& [schedule, k, a, b, patches, outputs] = arguments;
  const int a_batch = shape.by_position ? patches.y.extent * patches.x.extent : outputs.batch;
  const int b_batch = shape.gathers ? patches.y.taps * patches.x.taps : outputs.batch;
  return {shape.gathers_patches() ? image_map(shape, a.data, patches)
                                  : operand_map(shape, a, a_batch, outputs.m, k, shape.a_is_k_major,
                                                shape.loaded_m, shape.cluster_n),
          operand_map(shape, b, b_batch, outputs.n, k, shape.b_is_k_major, shape.tile_n, shape.cluster_m),
          shape.store == Store::kTma ? output_map(shape, outputs, schedule.splits) : cuda::TensorMap{}};
}

}  // namespace warpfuse::linalg
