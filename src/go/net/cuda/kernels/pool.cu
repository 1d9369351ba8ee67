// The step Pool.
#include "go/net/cuda/kernels/board.cuh"

namespace warpfuse::go {

extern "C" __global__ void __launch_bounds__(kBoardThreads, 2)
    pool_boards(const __grid_constant__ PoolArguments arguments) {
  allow_next_kernel();
  prefetch(arguments.to_bias);
  for_each_board(arguments.batch, [&](int index, Image board) {
    pool<Third::kMaximum>(arguments.batch, board, arguments.input, vectors(),
                          [](const Octet& value, int /*octet*/) { return value; });
    apply(arguments.to_bias, vectors(), arguments.bias.values + index * arguments.bias.stride);
  });
}

}  // namespace warpfuse::go
