// A warp's results on their way to D. As tensor cores leave them, a lane has two neighbours in each of many
// rows, so they pass through shared memory a slab at a time, and leave it in whole lines. Each warp has its
// own slots for slabs, and waits for no other.
#pragma once

#include "linalg/cuda/kernels/schedule.cuh"
#include "linalg/cuda/kernels/swizzle.cuh"

namespace warpfuse::linalg {

/// Sums of 16 rows. Lane l has, for each 8 columns, those from 2 * (l % 4) in rows l / 4 and l / 4 + 8.
template <KernelShape Shape>
struct Strip {
  static constexpr int kSums = Shape.warp_cols() / 2;
  SumOf<Shape.a_type> sums[kSums];
};

/// `Epilogue` has the members of a Finisher.
template <KernelShape Shape, class Epilogue>
class StripStore {
 public:
  /// `slots` are those of all warps. `map` is for Store::kTma.
  WARPFUSE_INLINE StripStore(const Outputs& outputs, const cuda::TensorMap* map, uint32_t slots, int warp)
      : outputs_(outputs), map_(map), slots_(slots + warp * Shape.slots * Shape.slab_bytes()) {}

  /// `corner` is that of a strip to come.
  WARPFUSE_INLINE void prefetch(Place corner) const {
    Epilogue(outputs_, corner).prefetch(lane_index() * Shape.warp_cols() / kWarpSize);
  }

  WARPFUSE_INLINE void store(const Strip<Shape>& strip, Place corner, int d_batch) {
    const int row = lane_index() / 4, col = lane_index() % 4 * 2;
    const Epilogue epilogue(outputs_, {corner.batch, corner.row + row, corner.col + col});
    const uint32_t own = swizzled<kRowBytes>(row * kRowBytes + col * kElementBytes);
#pragma unroll
    for (int first = 0; first < Shape.warp_cols(); first += kCols) {
      if (corner.row >= outputs_.m || corner.col + first >= outputs_.n) return;
      Pair pairs[kCols / 4];
#pragma unroll
      for (int col = 0; col < kCols; col += 8)
        epilogue.template finish_pairs<2>(first + col, strip.sums + (first + col) / 2, pairs + col / 4);
      const uint32_t slot = take_slot();
#pragma unroll
      for (int i = 0; i < kCols / 4; ++i)
        shared_as<Pair>(((slot + own) ^ i / 2 * 8 * kElementBytes) + i % 2 * 8 * kRowBytes) = pairs[i];
      send(slot, {d_batch, corner.row, corner.col + first});
    }
  }

  /// A block's shared memory must outlast the stores that read it.
  WARPFUSE_INLINE void drain() const {
    if constexpr (Shape.store == Store::kTma) await_stores<0>();
  }

 private:
  using Pair = PairBits<Shape.d_type>;
  static constexpr int kElementBytes = bytes_of(Shape.d_type);
  static constexpr int kRowBytes = Shape.slab_row_bytes();
  static constexpr int kCols = Shape.slab_cols();

  WARPFUSE_INLINE uint32_t take_slot() {
    if constexpr (Shape.store == Store::kTma) await_stores<Shape.slots - 1>();
    __syncwarp();
    slot_ = slot_ + 1 == Shape.slots ? 0 : slot_ + 1;
    return slots_ + slot_ * Shape.slab_bytes();
  }

  WARPFUSE_INLINE void send(uint32_t slot, Place to) const {
    if constexpr (Shape.store == Store::kTma) {
      publish_to_async_units();
      __syncwarp();
      if (is_elected()) store_box(slot, *map_, to.col, to.row, to.batch);
    } else {
      constexpr int kBytes = Shape.store == Store::kChunks ? kChunkBytes : kElementBytes;
      Matrices d = outputs_.d;
      if constexpr (Shape.store == Store::kChunks) d.col_stride = 1;
      d.data = d.at(kElementBytes, to.batch, to.row, to.col);
      __syncwarp();
#pragma unroll 4
      for (uint32_t pass = 0; pass < Shape.slab_bytes(); pass += kWarpSize * kBytes) {
        const uint32_t offset = pass + lane_index() * kBytes;
        const int row = offset / kRowBytes, col = offset % kRowBytes / kElementBytes;
        if (row < kStripRows && to.row + row < outputs_.m && to.col + col < outputs_.n) {
          global_as<Bits<kBytes>>(d.at(kElementBytes, 0, row, col)) =
              shared_as<Bits<kBytes>>(slot + swizzled<kRowBytes>(offset));
        }
      }
    }
  }

  const Outputs& outputs_;
  const cuda::TensorMap* map_;
  uint32_t slots_;
  int slot_ = 0;
};

}  // namespace warpfuse::linalg
