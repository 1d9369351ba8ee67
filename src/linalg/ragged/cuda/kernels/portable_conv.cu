// A convolution of a ragged batch on any GPU since Turing. A block has one tile, and each warp some rows.
//
// All threads load, into a ring of stages for the weights and a shorter one for the input, which is loaded
// with the weights of its first tap. The one barrier of a step comes when its last operands are in registers.
// It says both that the step's stage may be overwritten and that the next has arrived.
//
// Generated before this file: kShape.
#include "linalg/ragged/cuda/kernels/conv_output.cuh"

namespace warpfuse::ragged {

static_assert(kShape.splits == 1 && !kShape.keeps_weights);
static_assert((kShape.input_stages - 1) * kShape.taps() >= kShape.weight_stages - 1,
              "an input stage is drained before the loads come round to it");

struct Step {
  int slab = 0;
  int tap = 0;
  int weight_stage = 0;
  int input_stage = 0;

  WARPFUSE_INLINE void advance() {
    if (++weight_stage == kShape.weight_stages) weight_stage = 0;
    if (kShape.size > 1 && ++tap < kShape.taps()) return;
    tap = 0;
    slab += kShape.step_slabs;
    if (++input_stage == kShape.input_stages) input_stage = 0;
  }
};

template <int Bytes>
WARPFUSE_INLINE void start_copy(uint32_t to, const char* from) {
  constexpr int kPassBytes = kShape.threads() * kOctetBytes;
  const int own = threadIdx.x * kOctetBytes;
#pragma unroll
  for (int pass = 0; pass < Bytes; pass += kPassBytes) {
    if (pass + kPassBytes <= Bytes || pass + own < Bytes)
      start_chunk_copy(to + own + pass, from + own + pass);
  }
}

WARPFUSE_INLINE void start_loading(const ConvArguments& arguments, Tile tile, Step& step) {
  if (step.slab < arguments.input_slabs) {
#pragma unroll
    for (int i = 0; i < kShape.step_slabs; ++i) {
      start_copy<kShape.weight_slab_bytes()>(weight_stage(step.weight_stage) + i * kShape.weight_slab_bytes(),
                                             weight_source(arguments, tile, step.slab + i, step.tap));
      if (step.tap > 0) continue;
      start_copy<kShape.loaded_bytes()>(
          input_stage(step.input_stage) + i * kShape.input_slab_bytes() + kShape.zero_bytes(),
          input_source(arguments, tile, step.slab + i));
    }
  }
  end_copy_group();
  step.advance();
}

struct Operands {
  InputSlice input;
  /// Two registers for each 8 columns.
  HalfPair weights[kShape.tile_cols() / 4];

  /// `own_weights` is the address that this lane gives ldmatrix for the stage's first.
  WARPFUSE_INLINE void load(const Windows& windows, uint32_t own_weights, int slice) {
    windows.load(input, slice);
#pragma unroll
    for (int col = 0; col < kShape.tile_cols(); col += 16) {
      load_cores(weights + col / 4, (own_weights ^ slice % 2 * kSliceBytes) + col * kRowBytes +
                                        slice / 2 * kShape.weight_slab_bytes());
    }
  }

  WARPFUSE_INLINE void add_to(Sums& sums) const {
    sums.add_squares(input);
#pragma unroll
    for (int col = 0; col < kShape.tile_cols(); col += 8) {
#pragma unroll
      for (int i = 0; i < kShape.strips; ++i) {
        // Back and forth, so that each instruction can reuse an operand of the last.
        const int strip = col % 16 == 0 ? i : kShape.strips - 1 - i;
        mma(sums.products.from(strip, col), input[strip], weights + col / 4);
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    portable_conv(const __grid_constant__ ConvArguments arguments) {
  constexpr int kSlices = 2 * kShape.step_slabs;
  allow_next_kernel();
  const Tiles tiles(arguments);
  if (blockIdx.x >= tiles.count()) return;
  const Tile tile = tiles[blockIdx.x];
  const int first_row = warp_index() * kShape.strips * kStripRows;
  const uint32_t weight_offset = octet_offset(lane_index() / 16 * 8 + lane_index() % 8, lane_index() / 8 % 2);
  write_zeros();

  await_earlier_kernels();
  Step loading;
#pragma unroll 1
  for (int i = 0; i < kShape.weight_stages; ++i) start_loading(arguments, tile, loading);
  Windows windows(arguments.batch, tile, first_row, tiles.rows());
  await_copy_groups<kShape.weight_stages - 1>();
  __syncthreads();

  Step step;
  Operands operands[2];
  Sums sums;
  windows.aim(0, 0);
  operands[0].load(windows, weight_stage(0) + weight_offset, 0);
#pragma unroll 1
  while (step.slab < arguments.input_slabs) {
#pragma unroll
    for (int slice = 1; slice <= kSlices; ++slice) {
      if (slice == kSlices) {
        step.advance();
        windows.aim(step.input_stage, step.tap);
        await_copy_groups<kShape.weight_stages - 2>();
        __syncthreads();
      }
      operands[slice % 2].load(windows, weight_stage(step.weight_stage) + weight_offset, slice % kSlices);
      if (slice == kSlices) start_loading(arguments, tile, loading);
      operands[(slice - 1) % 2].add_to(sums);
    }
  }
  Output(arguments, {tile.row + first_row, tile.slab}, tiles.rows()).store(sums);
}

}  // namespace warpfuse::ragged
