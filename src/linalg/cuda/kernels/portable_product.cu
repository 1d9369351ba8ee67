// A product on any GPU since Turing, and in fp32 on Hopper too. A block has one tile, and each warp a part.
//
// All threads load, into a ring of stages, and all but one of those are on their way at any time. The one
// barrier of a step comes when its last operands are in registers. It says both that the step's stage may be
// overwritten and that the next has arrived, whose first operands load while those last ones are multiplied.
//
// Generated before this file: kShape, Epilogue.
#include "linalg/cuda/kernels/warp_product.cuh"

namespace warpfuse::linalg {

static_assert(WARPFUSE_ARCH >= 80 || kShape.stages == 2, "Turing's registers hold only one stage");

using TileA = OperandTile<kShape, kShape.tile_m, kShape.a_is_k_major>;
using TileB = OperandTile<kShape, kShape.tile_n, kShape.b_is_k_major>;
using LoaderA =
    Choice<kShape.gathers_patches(), PatchLoader<kShape, TileA>, MatrixLoader<kShape, TileA, true>>::Type;
using LoaderB = MatrixLoader<kShape, TileB, false>;
using WarpProduct = Choice<kShape.engine == Engine::kFma, FmaProduct<kShape, TileA, TileB>,
                           TensorCoreProduct<kShape, TileA, TileB>>::Type;

WARPFUSE_INLINE uint32_t a_stage(int stage) { return shared_base() + stage * kShape.a_stage_bytes(); }
WARPFUSE_INLINE uint32_t b_stage(int stage) {
  return a_stage(kShape.stages) + stage * kShape.b_stage_bytes();
}

extern "C" __global__ void __launch_bounds__(kShape.threads(), 1)
    portable_product(const __grid_constant__ ProductArguments arguments) {
  allow_next_kernel();
  const Task task = Task::of<kShape>(arguments, blockIdx.x, 0);
  const auto [batch, row, col] = task.place;
  const int warp = warp_index();
  const int warp_row = warp % kShape.warps_m() * kShape.strips() * kStripRows;
  const int warp_col = warp / kShape.warps_m() * kShape.warp_cols();
  WarpProduct product(warp_row, warp_col);

  LoaderA a(arguments, arguments.a, batch, row, arguments.outputs.m);
  LoaderB b(arguments, arguments.b, batch, col, arguments.outputs.n);
  Cursor<kShape> cursor(arguments, task);
  const auto start_loading = [&](int step, int stage) {
    a.start(a_stage(stage), cursor, step < task.steps);
    b.start(b_stage(stage), cursor, step < task.steps);
    cursor.advance(arguments);
    end_copy_group();
  };
  const auto finish_loading = [&](int stage) {
    a.finish(a_stage(stage));
    b.finish(b_stage(stage));
  };

  await_earlier_kernels();
#pragma unroll 1
  for (int step = 0; step < kShape.stages - 1; ++step) start_loading(step, step);
  finish_loading(0);
  start_loading(kShape.stages - 1, kShape.stages - 1);
  await_copy_groups<kShape.stages - 1>();
  __syncthreads();
  product.begin_step(a_stage(0), b_stage(0));

  Strip<kShape> strips[kShape.strips()] = {};
#pragma unroll 1
  for (int step = 0, stage = 0; step < task.steps; ++step) {
    const int next = stage + 1 == kShape.stages ? 0 : stage + 1;
    product.add_step(strips, a_stage(stage), b_stage(stage), [&] {
      finish_loading(next);
      await_copy_groups<kShape.stages - 2>();
      __syncthreads();
      product.begin_step(a_stage(next), b_stage(next));
      start_loading(step + kShape.stages, stage);
    });
    stage = next;
  }

  await_copy_groups<0>();
  __syncthreads();
  StripStore<kShape, Epilogue> output(arguments.outputs, nullptr, shared_base(), warp);
#pragma unroll
  for (int i = 0; i < kShape.strips(); ++i)
    output.store(strips[i], {batch, row + warp_row + i * kStripRows, col + warp_col}, task.d_batch);
}

}  // namespace warpfuse::linalg
