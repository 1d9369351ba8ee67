// A convolution of a ragged batch on Hopper. Blocks stay, and take one tile after another.
//
// In warpgroup 0 one thread loads weights and another loads input, each into a ring of its own. Weights need
// no earlier kernel, so their ring fills while that kernel still runs. The other warpgroups gather their
// rows into registers, half a step ahead of the tensor cores, which read the weights from shared memory.
//
// filled(s): stage s may be read. drained(s): it may be overwritten.
// received: the other splits have sent their sums.
//
// Generated before this file: kShape, WARPFUSE_CLUSTER.
#include "linalg/cuda/kernels/tma.cuh"
#include "linalg/cuda/wgmma.cuh"
#include "linalg/ragged/cuda/kernels/conv_output.cuh"

namespace warpfuse::ragged {

static_assert(kShape.warps % kTeamWarps == 0);
static_assert(kShape.splits == 1 || !kShape.epilogue.normalizes, "only the products are sent");

WARPFUSE_INLINE Barrier barrier(int index) {
  return {shared_base() + kShape.barriers_offset() + index * kBarrierBytes};
}

template <int FirstBarrier, int Stages, int Readers>
struct Ring : StageCounter<Stages> {
  static WARPFUSE_INLINE Barrier filled(int stage) { return barrier(FirstBarrier + stage); }
  static WARPFUSE_INLINE Barrier drained(int stage) { return filled(Stages + stage); }

  static WARPFUSE_INLINE void set_up() {
    for (int stage = threadIdx.x; stage < Stages; stage += kShape.threads()) {
      filled(stage).set_up(1);
      drained(stage).set_up(Readers);
    }
  }

  WARPFUSE_INLINE void await_filled() const { filled(this->stage).await(this->parity); }
  WARPFUSE_INLINE void await_drained() const { drained(this->stage).await(this->parity ^ 1); }

  /// Waits for the stage, and returns the barrier that its `bytes` are to report to.
  WARPFUSE_INLINE Barrier claim(int bytes) const {
    await_drained();
    filled(this->stage).arrive_expecting(bytes);
    return filled(this->stage);
  }
};

/// A warp's wgmmas read the weights as one, and each lane reads its own input.
using WeightRing = Ring<1, kShape.weight_stages, kShape.warps>;
using InputRing = Ring<1 + 2 * kShape.weight_stages, kShape.input_stages, kShape.warps * kWarpSize>;
WARPFUSE_INLINE Barrier received() { return barrier(0); }

WARPFUSE_INLINE int own_split() { return blockIdx.x % kShape.splits; }

/// A block's share of the work.
struct Share {
  const ConvArguments& arguments;
  Tiles tiles{arguments};
  /// Of the input.
  int slabs = arguments.input_slabs / kShape.splits;
  int first_slab = own_split() * slabs;

  /// The host sees to it that a block has one tile if it is a split, and the same columns if it keeps
  /// weights.
  template <class Work>
  WARPFUSE_INLINE void for_each_tile(Work&& work, bool only_first = false) const {
#pragma unroll 1
    for (uint32_t index = blockIdx.x / kShape.splits; index < tiles.count();
         index += gridDim.x / kShape.splits) {
      work(tiles[index]);
      if (only_first || kShape.splits > 1) return;
    }
  }
};

WARPFUSE_INLINE void load_weights(const Share& share) {
  WeightRing ring;
  const auto load_tile = [&](Tile tile) {
#pragma unroll 1
    for (int slab = share.first_slab; slab < share.first_slab + share.slabs; slab += kShape.step_slabs) {
#pragma unroll 1
      for (int tap = 0; tap < kShape.taps(); tap += kShape.stage_taps(), ring.advance()) {
        const Barrier filled = ring.claim(kShape.weight_stage_bytes());
#pragma unroll 4
        for (int i = 0; i < kShape.stage_taps() * kShape.step_slabs; ++i) {
          load_bytes(
              weight_stage(ring.stage) + i * kShape.weight_slab_bytes(), filled,
              weight_source(share.arguments, tile, slab + i % kShape.step_slabs, tap + i / kShape.step_slabs),
              kShape.weight_slab_bytes());
        }
      }
    }
  };
  share.for_each_tile(load_tile, kShape.keeps_weights);
}

WARPFUSE_INLINE void load_inputs(const Share& share) {
  const ConvArguments& arguments = share.arguments;
  InputRing ring;
  await_earlier_kernels();
  share.for_each_tile([&](Tile tile) {
#pragma unroll 1
    for (int slab = share.first_slab; slab < share.first_slab + share.slabs; slab += kShape.step_slabs) {
      const Barrier filled = ring.claim(kShape.step_slabs * kShape.loaded_bytes());
#pragma unroll
      for (int i = 0; i < kShape.step_slabs; ++i) {
        load_bytes(input_stage(ring.stage) + i * kShape.input_slab_bytes() + kShape.zero_bytes(), filled,
                   input_source(arguments, tile, slab + i), kShape.loaded_bytes());
      }
      ring.advance();
    }
    if constexpr (kShape.epilogue.adds_residual && kShape.splits == 1) {
#pragma unroll 1
      for (int slab = tile.slab; slab < min(tile.slab + kShape.tile_slabs, arguments.sum_slabs); ++slab) {
        prefetch_bytes_to_l2(arguments.residual + arguments.batch.offset(tile.row, 4 * slab),
                             kShape.tile_rows() * kRowBytes);
      }
    }
  });
}

/// Starts adding the products of one slice of a stage.
WARPFUSE_INLINE void start_slice(Sums& sums, const InputSlice& input, int stage, int slice) {
  constexpr int kCols = kShape.tile_cols() / ceil_div(kShape.tile_cols(), kMaxWgmmaCols);
  const uint64_t weights = swizzled_descriptor<kRowBytes>(
      weight_stage(0), kOctetBytes,
      stage * (kShape.weight_stage_bytes() / 16) +
          (slice / 2 * kShape.weight_slab_bytes() + slice % 2 * kSliceBytes) / 16);
#pragma unroll
  for (int i = 0; i < kShape.strips; ++i) {
#pragma unroll
    for (int col = 0; col < kShape.tile_cols(); col += kCols)
      Wgmma<kCols>::multiply<true, false>(sums.products.from(i, col), input[i],
                                          weights + col * kRowBytes / 16);
  }
}

/// Calls `move_on` once the stage before this one has been read.
template <class Callback>
WARPFUSE_INLINE void start_stage(Sums& sums, Windows& windows, const WeightRing& weights, int input_stage,
                                 int first_tap, Callback&& move_on) {
  constexpr int kSlices = kShape.step_slabs;  // in half a step
#pragma unroll
  for (int half = 0; half < 2 * kShape.stage_taps(); ++half) {
    if (half % 2 == 0) windows.aim(input_stage, first_tap + half / 2);
    // The other half is still being multiplied. Loading any earlier would overwrite registers that the tensor
    // cores have yet to read, which ptxas does not warn of.
    InputSlice slices[kSlices];
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      windows.load(slices[i], half % 2 * kSlices + i);
      sums.add_squares(slices[i]);
    }
    if (half == 0) weights.await_filled();
    begin_batch();
#pragma unroll
    for (int i = 0; i < kSlices; ++i) start_slice(sums, slices[i], weights.stage, half * kSlices + i);
    end_batch();
    await_batches<1>();
    if (half == 0) move_on();
  }
}

WARPFUSE_INLINE void multiply(Sums& sums, Windows& windows, WeightRing& weights, InputRing& inputs,
                              int slabs) {
  int unreleased = -1;
  const auto release_weights = [&] {
    if (!kShape.keeps_weights && unreleased >= 0 && lane_index() == 0) weights.drained(unreleased).arrive();
    unreleased = weights.stage;
  };
  if constexpr (kShape.keeps_weights) weights = {};
  pin<kShape.sum_registers()>(sums.products.from(0, 0));
#pragma unroll 1
  for (int slab = 0; slab < slabs; slab += kShape.step_slabs, inputs.advance()) {
    inputs.await_filled();
#pragma unroll(kShape.size)
    for (int tap = 0; tap < kShape.taps(); tap += kShape.stage_taps(), weights.advance())
      start_stage(sums, windows, weights, inputs.stage, tap, release_weights);
    inputs.drained(inputs.stage).arrive();
  }
  await_batches<0>();
  release_weights();
  pin<kShape.sum_registers()>(sums.products.from(0, 0));
}

/// Where a lane of the split that finishes `warp`'s rows gets its first sums from the split so many `after`.
WARPFUSE_INLINE uint32_t mailbox(int warp, int after) {
  return shared_base() + kShape.received_offset() + lane_index() * sizeof(float4) +
         (warp / kShape.splits * (kShape.splits - 1) + after - 1) * kShape.warp_sums_bytes();
}

WARPFUSE_INLINE void send_sums(Sums& sums, int warp) {
  const int owner = warp % kShape.splits;
  const uint32_t to = mailbox(warp, (own_split() + kShape.splits - owner) % kShape.splits);
#pragma unroll
  for (int i = 0; i < kShape.sum_registers(); i += 4)
    send_floats(owner, to + i * kWarpSize * sizeof(float), received(), sums.products.from(0, 0) + i);
}

WARPFUSE_INLINE void add_received_sums(Sums& sums, int warp) {
  received().await(0);
#pragma unroll
  for (int after = 1; after < kShape.splits; ++after) {
#pragma unroll
    for (int i = 0; i < kShape.sum_registers(); i += 4) {
      const auto [a, b, c, d] = shared_as<float4>(mailbox(warp, after) + i * kWarpSize * sizeof(float));
      float* own = sums.products.from(0, 0) + i;
      own[0] += a, own[1] += b, own[2] += c, own[3] += d;
    }
  }
}

/// `warp` counts among those that multiply.
WARPFUSE_INLINE void multiply_tiles(const Share& share, int warp) {
  const int first_row = warp * kShape.strips * kStripRows;
  WeightRing weights;
  InputRing inputs;
  share.for_each_tile([&](Tile tile) {
    Windows windows(share.arguments.batch, tile, first_row, share.tiles.rows());
    // The residuals would only delay the first input.
    inputs.await_filled();
    await_earlier_kernels();
    Output output(share.arguments, {tile.row + first_row, tile.slab}, share.tiles.rows());
    Sums sums;
    multiply(sums, windows, weights, inputs, share.slabs);
    if constexpr (kShape.splits > 1) {
      if (warp % kShape.splits != own_split()) return send_sums(sums, warp);
      add_received_sums(sums, warp);
    }
    output.store(sums);
  });
}

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm) WARPFUSE_CLUSTER
    hopper_conv(const __grid_constant__ ConvArguments arguments) {
  constexpr bool kMovesRegisters = kShape.math_registers() > kShape.launch_registers();
  allow_next_kernel();
  const int warp = warp_index();
  const Share share{arguments};
  WeightRing::set_up();
  InputRing::set_up();
  if (kShape.splits > 1 && threadIdx.x == 0) received().set_up(1);
  write_zeros();
  publish_shared();
  if constexpr (kShape.splits > 1) {
    if (threadIdx.x == 0) {
      received().arrive_expecting(ceil_div(kShape.warps - own_split(), kShape.splits) * (kShape.splits - 1) *
                                  kShape.warp_sums_bytes());
    }
    publish_barriers_to_cluster();
  }

  if (warp < kTeamWarps) {
    if constexpr (kMovesRegisters) shrink_registers<kShape.loader_registers()>();
    if (warp == 0 && is_elected()) load_weights(share);
    if (warp == 1 && is_elected()) load_inputs(share);
  } else {
    if constexpr (kMovesRegisters) grow_registers<kShape.math_registers()>();
    multiply_tiles(share, warp - kTeamWarps);
  }
}

}  // namespace warpfuse::ragged
