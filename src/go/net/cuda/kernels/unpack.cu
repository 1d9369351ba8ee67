// Reads a batch from host memory, and makes its description, its planes in fp16 and its boards' first bias.
#include "go/net/cuda/kernels/board.cuh"

namespace warpfuse::go {

static_assert(kPlanes <= ragged::kSlabChannels && kMaxSide <= ragged::kMaxImageSide);

/// The grid has no more blocks than there is room for requests.
extern "C" __global__ void __launch_bounds__(kBoardThreads, 2)
    unpack_boards(const __grid_constant__ UnpackArguments arguments) {
  constexpr int kWords = sizeof(Request) / sizeof(int);
  static_assert(kWords <= kBoardThreads, "a request takes one trip over the bus");
  const Batch& batch = arguments.batch;
  const Request& request = *reinterpret_cast<const Request*>(vectors());
  const Features& features = request.features;
  prefetch(arguments.global_bias);

  const ragged::Counts counts = arguments.requests->counts;
  if (blockIdx.x == 0 && threadIdx.x == 0) *batch.counts = counts;

  uint32_t board = blockIdx.x;
  do {
    if (threadIdx.x < kWords)
      vectors()[threadIdx.x] = reinterpret_cast<const float*>(arguments.requests + board)[threadIdx.x];
    if (board >= counts.images) return;
    __syncthreads();
    const uint32_t width = features.width, height = features.height, points = width * height;
    if (threadIdx.x == 0) batch.images[board] = {request.first_row, static_cast<int>(points)};
    for (uint32_t i = threadIdx.x; i < 4 * points; i += kBoardThreads) {
      const uint32_t point = i / 4, octet = i % 4, row = request.first_row + point;
      if (octet == 0) batch.points[row] = {point % width, point / width, width, height, board};
      const uint32_t bits = features.points[point] >> 8 * octet;
      Octet::of([&](int c) {
        return static_cast<float>(bits >> c & 1);
      }).store(arguments.planes + batch.offset(row, octet));
    }
    apply(arguments.global_bias, features.globals, arguments.bias.values + board * arguments.bias.stride);
    board += gridDim.x;
  } while (board < counts.images);
}

}  // namespace warpfuse::go
