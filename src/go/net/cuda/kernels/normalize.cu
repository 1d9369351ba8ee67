// The step Normalize. A thread has one point.
#include "go/net/cuda/kernels/board.cuh"

namespace warpfuse::go {

static_assert(kMaxPoints <= kBoardThreads);

extern "C" __global__ void __launch_bounds__(kBoardThreads, 2)
    normalize_boards(const __grid_constant__ NormalizeArguments arguments) {
  const auto& [batch, input, epsilon, spans_board, affine, output] = arguments;
  allow_next_kernel();
  for_each_board(batch, [&](int /*index*/, Image board) {
    const bool has_point = threadIdx.x < board.rows;
    const int row = board.first_row + threadIdx.x;
    float squares = 0;
    if (has_point) {
      visit_row(batch, input, row, [&](int /*octet*/, const Octet& raw) { squares += raw.dot(raw); });
    }
    if (spans_board) {
      squares = block_sum(squares, scratch()) / board.rows;
      __syncthreads();
    }
    if (!has_point) return;
    const float norm = rsqrtf(squares / input.count + epsilon);
    visit_row(batch, {input.tensor, 0, round_up(input.count, ragged::kSlabChannels)}, row,
              [&](int octet, const Octet& raw) {
                activated(raw * norm, affine, octet).store(output + batch.offset(row, octet));
              });
  });
}

}  // namespace warpfuse::go
