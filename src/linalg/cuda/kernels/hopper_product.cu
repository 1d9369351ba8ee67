// A product on Hopper. Blocks stay, and take one tile after another.
//
// One warp of warpgroup 0 loads, with TMA, into a ring of stages that runs on from tile to tile, and another
// keeps the agenda. The other warpgroups multiply, as one team that shares each tile or as two that take
// turns: one then has the tensor cores while the other stores its results. The two blocks of a cluster have
// the same tile of A, or of B. Each loads half of it for both.
//
// filled(s): stage s may be read. drained(s): it may be overwritten, in every block of the cluster.
//
// Generated before this file: kShape, Epilogue, and wgmma(), since PTX spells out each of its registers.
#include "linalg/cuda/kernels/agenda.cuh"
#include "linalg/cuda/kernels/strip_store.cuh"
#include "linalg/cuda/wgmma.cuh"

namespace warpfuse::linalg {

constexpr int kGroupWarps = 4;
constexpr int kGroupRows = kGroupWarps * kStripRows;
constexpr int kAgendaWarp = 2;
constexpr int kMathGroups = kShape.math_warps() / kGroupWarps;
/// Of k, in one wgmma.
constexpr int kSliceBytes = 32;

static_assert(kShape.step_bytes() == kLineBytes, "a step is one swizzled line");
static_assert(kShape.tile_m % kGroupRows == 0 && kShape.tile_n % 16 == 0);
static_assert(kShape.cluster_size() <= 2 && kMathGroups <= 3);

/// One operand's stages. If it is k-major, a stage has a line for each of its `Rows`. If not, it is cut into
/// panels as wide as a line, and each has a line for each k. `Sharers` blocks each load a part of the lines.
template <int Rows, bool KMajor, int Sharers>
struct Staged {
  static constexpr int kElementBytes = bytes_of(kShape.a_type);
  static constexpr int kStageBytes = Rows * kLineBytes;
  static constexpr int kWidthBytes = KMajor ? kLineBytes : line_bytes(Rows * kElementBytes);
  static constexpr int kLines = KMajor ? Rows : kShape.tile_k;
  static constexpr int kPanelBytes = kLines * kWidthBytes;
  static constexpr int kOwnLines = kLines / Sharers;

  uint32_t base;

  static WARPFUSE_INLINE int first_own_line() { return blockIdx.x % Sharers * kOwnLines; }
  WARPFUSE_INLINE uint32_t own_part(int stage) const {
    return base + stage * kStageBytes + first_own_line() * kWidthBytes;
  }

  WARPFUSE_INLINE void load(int stage, Barrier filled, const cuda::TensorMap& map, int batch, int row,
                            int k) const {
    if constexpr (KMajor) {
      load_box<Sharers>(own_part(stage), filled, map, k, row + first_own_line(), batch);
    } else {
#pragma unroll
      for (int panel = 0; panel < kStageBytes / kPanelBytes; ++panel) {
        load_box<Sharers>(own_part(stage) + panel * kPanelBytes, filled, map,
                          row + panel * kWidthBytes / kElementBytes, k + first_own_line(), batch);
      }
    }
  }

  /// For wgmma, of a slice of the rows from `row`, which is a multiple of 64.
  WARPFUSE_INLINE uint64_t descriptor(int stage, int row, int slice) const {
    constexpr uint32_t kSliceStride = KMajor ? kSliceBytes : kSliceBytes / kElementBytes * kWidthBytes;
    constexpr uint32_t kPanelStride = KMajor ? kChunkBytes : kPanelBytes;
    return swizzled_descriptor<kWidthBytes>(
        base, kPanelStride,
        stage * (kStageBytes / 16) + row * (kLineBytes / 16) + slice * (kSliceStride / 16));
  }
};

struct SharedMemory {
  Staged<kShape.loaded_m, kShape.a_is_k_major, kShape.cluster_n> a{shared_base()};
  Staged<kShape.tile_n, kShape.b_is_k_major, kShape.cluster_m> b{a.base + kShape.stages * a.kStageBytes};
  uint32_t slots = b.base + kShape.stages * b.kStageBytes;
  uint32_t agenda = slots + kShape.slots_bytes();

  WARPFUSE_INLINE Barrier filled(int stage) const { return {agenda + kAgendaBytes + 8 * stage}; }
  WARPFUSE_INLINE Barrier drained(int stage) const { return filled(kShape.stages + stage); }

  /// The whole warp says that it has read the stage.
  WARPFUSE_INLINE void release(int stage) const {
    if (lane_index() >= kShape.cluster_size()) return;
    if constexpr (kShape.cluster_size() == 1) {
      drained(stage).arrive();
    } else {
      drained(stage).arrive_in(lane_index());
    }
  }
};

using RingPosition = StageCounter<kShape.stages>;
using Tasks = Agenda<kShape>::Reader;

/// One thread starts the loads of a step.
WARPFUSE_INLINE void load_step(const SharedMemory& shared, const TensorMaps& maps,
                               const ProductArguments& arguments, const Appointment<kShape>& now, int stage) {
  const auto& [task, cursor, corner] = now;
  const auto [batch, row, col] = task.place;
  const Patches& patches = arguments.patches;
  // A map has only one matrix if the whole batch shares it.
  const int a_batch = arguments.a.batch_stride != 0 ? batch : 0;
  const int b_batch = arguments.b.batch_stride != 0 ? batch : 0;
  const Barrier filled = shared.filled(stage);
  filled.arrive_expecting(kShape.stage_bytes());
  if constexpr (kShape.gathers_patches()) {
    load_pixels<kShape.cluster_n>(shared.a.own_part(stage), filled, maps.a, corner,
                                  cursor.tap_y * patches.y.dilation, cursor.tap_x * patches.x.dilation,
                                  cursor.k);
  } else {
    shared.a.load(stage, filled, maps.a, kShape.gathers ? cursor.pixel(patches) : a_batch, row, cursor.k);
  }
  shared.b.load(stage, filled, maps.b, kShape.gathers ? cursor.tap : b_batch, col, cursor.k);
}

WARPFUSE_INLINE void load_tiles(const SharedMemory& shared, const TensorMaps& maps,
                                const ProductArguments& arguments, Tasks tasks) {
  RingPosition ring;
  do {
    // A small tile's loads would fall behind its products if they started from ordinary registers, or if each
    // step held an election.
    Appointment<kShape> now = warp_uniform(tasks.current());
    if (tasks.nth() == 0) await_earlier_kernels();
    if (is_elected()) {
      RingPosition own = ring;
#pragma unroll 1
      for (int steps = now.task.steps; steps > 0; --steps, now.cursor.advance(arguments), own.advance()) {
        shared.drained(own.stage).await(own.parity ^ 1);
        load_step(shared, maps, arguments, now, own.stage);
      }
    }
    __syncwarp();
    ring.skip(now.task.steps);
  } while (tasks.advance());

  // The other block's warps arrive at our barriers, which must be there until they have.
  if constexpr (kShape.cluster_size() > 1) {
    for (int i = 0; i < kShape.stages; ++i, ring.advance()) shared.drained(ring.stage).await(ring.parity ^ 1);
  }
}

using Strips = Strip<kShape>[kShape.strips()];

WARPFUSE_INLINE void pin_strip(Strip<kShape>& strip) { pin<Strip<kShape>::kSums>(strip.sums); }

WARPFUSE_INLINE void start_step(Strip<kShape>& strip, const SharedMemory& shared, int stage, int row,
                                bool adds) {
#pragma unroll
  for (int slice = 0; slice < kLineBytes / kSliceBytes; ++slice) {
#pragma unroll
    for (int col = 0; col < kShape.tile_n; col += kShape.wgmma_cols())
      wgmma(strip.sums + col / 2, shared.a.descriptor(stage, row, slice),
            shared.b.descriptor(stage, col, slice), adds || slice > 0);
  }
}

/// Each step is started before the one before it ends. `row` is the warpgroup's first in the tile.
template <class Callback>
WARPFUSE_INLINE void multiply(Strips& strips, const SharedMemory& shared, RingPosition& ring, int row,
                              int steps, Callback&& all_started) {
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, ring.advance()) {
    shared.filled(ring.stage).await(ring.parity);
    begin_batch();
#pragma unroll
    for (int i = 0; i < kShape.strips(); ++i)
      start_step(strips[i], shared, ring.stage, row + i * kGroupRows, step > 0);
    end_batch();
    if (step == steps - 1) all_started();
    await_batches<1>();
    if (step > 0) shared.release(previous);
    previous = ring.stage;
  }
  await_batches<0>();
  shared.release(previous);
#pragma unroll
  for (Strip<kShape>& strip : strips) pin_strip(strip);
}

/// For KernelShape::adds_steps. While this warpgroup adds, another has the tensor cores.
template <class Callback>
WARPFUSE_INLINE void multiply_and_add(Strips& strips, const SharedMemory& shared, RingPosition& ring, int row,
                                      int steps, Callback&& all_started) {
#pragma unroll
  for (Strip<kShape>& strip : strips) strip = {};
  Strip<kShape> part;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, ring.advance()) {
    shared.filled(ring.stage).await(ring.parity);
#pragma unroll
    for (int i = 0; i < kShape.strips(); ++i) {
      pin_strip(part);
      begin_batch();
      start_step(part, shared, ring.stage, row + i * kGroupRows, false);
      end_batch();
      await_batches<0>();
      pin_strip(part);
      if (i == kShape.strips() - 1) shared.release(ring.stage);
#pragma unroll
      for (int j = 0; j < part.kSums; ++j) strips[i].sums[j] += part.sums[j];
    }
  }
  all_started();
}

/// `warp` counts among those that multiply.
WARPFUSE_INLINE void multiply_tiles(const SharedMemory& shared, const TensorMaps& maps,
                                    const Outputs& outputs, Tasks tasks, int warp) {
  constexpr int kMathThreads = kShape.math_warps() * kWarpSize;
  const int team = kShape.teams > 1 ? warp / kShape.team_warps() : 0;
  const int group_row = warp % kShape.team_warps() / kGroupWarps * kShape.strips() * kGroupRows;
  StripStore<kShape, Epilogue> output(outputs, &maps.d, shared.slots, warp);
  RingPosition ring;
  await_earlier_kernels();
  do {
    const Task& task = tasks.current().task;
    const int steps = warp_uniform(task.steps);
    if (tasks.nth() % kShape.teams != team) {
      ring.skip(steps);
      continue;
    }
    const auto corner_of_strip = [&](int strip) {
      const auto [batch, row, col] = task.place;
      return Place{batch, row + group_row + strip * kGroupRows + warp % kGroupWarps * kStripRows, col};
    };
    output.prefetch(corner_of_strip(0));

    // A barrier's parity tells only one lap from the next, so a team must not run ahead of the other.
    if (kShape.teams > 1 && tasks.nth() > 0) await_signal(1 + team, kMathThreads);
    const auto pass_turn = [&] {
      if (kShape.teams > 1 && !tasks.is_last()) signal(2 - team, kMathThreads);
    };
    Strips strips;
    if constexpr (kShape.adds_steps) {
      multiply_and_add(strips, shared, ring, group_row, steps, pass_turn);
    } else {
      multiply(strips, shared, ring, group_row, steps, pass_turn);
    }
#pragma unroll
    for (int i = 0; i < kShape.strips(); ++i) output.store(strips[i], corner_of_strip(i), task.d_batch);
  } while (tasks.advance());
  output.drain();
}

extern "C" __global__ void __launch_bounds__(kShape.threads(), 1) WARPFUSE_CLUSTER
    hopper_product(const __grid_constant__ TensorMaps maps,
                   const __grid_constant__ ProductArguments arguments) {
  const SharedMemory shared;
  const Agenda<kShape> agenda(arguments, shared.agenda);
  const int warp = warp_index();
  allow_next_kernel();
  if (threadIdx.x < kShape.stages) {
    shared.filled(threadIdx.x).set_up(1);
    shared.drained(threadIdx.x).set_up(kShape.team_warps() * kShape.cluster_size());
    publish_to_async_units();
  } else if (threadIdx.x == kWarpSize) {
    prefetch(maps.a);
    prefetch(maps.b);
    if (kShape.store == Store::kTma) prefetch(maps.d);
  } else if (warp == kAgendaWarp) {
    agenda.write_first_page();
  } else if (warp == kAgendaWarp + 1) {
    agenda.set_up(1 + kShape.math_warps());
  }
  __syncthreads();
  if constexpr (kShape.cluster_size() > 1) publish_barriers_to_cluster();

  // An SM has 512 registers for each thread of a warpgroup.
  if (warp < kGroupWarps) {
    if constexpr (kMathGroups > 1) shrink_registers<kMathGroups == 2 ? 40 : 32>();
    if (warp == 0) load_tiles(shared, maps, arguments, Tasks(agenda));
    if (warp == kAgendaWarp) agenda.write_other_pages();
  } else {
    if constexpr (kMathGroups > 1) grow_registers<kMathGroups == 2 ? 232 : 160>();
    multiply_tiles(shared, maps, arguments.outputs, Tasks(agenda), warp - kGroupWarps);
  }
}

}  // namespace warpfuse::linalg
