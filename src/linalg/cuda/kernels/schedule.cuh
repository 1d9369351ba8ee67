// Which tile a block works on, and where each step of its sum reads.
#pragma once

#include "linalg/cuda/kernels/finisher.cuh"
#include "linalg/cuda/kernels/tma.cuh"

namespace warpfuse::linalg {

/// A block's part of a unit.
struct Task {
  /// Of the tile's corner.
  Place place;
  /// In D, which has a batch for each split.
  int d_batch;
  int first_step;
  int steps;

  /// `rank` is the block's in its cluster.
  template <KernelShape Shape>
  static WARPFUSE_INLINE Task of(const ProductArguments& arguments, uint32_t unit, uint32_t rank) {
    const Schedule& schedule = arguments.schedule;
    const uint32_t matrix_units = schedule.rows * schedule.cols,
                   band_units = schedule.band_rows * schedule.cols;
    const uint32_t d_batch = unit / matrix_units, band = unit % matrix_units / band_units;
    const uint32_t in_band = unit % matrix_units % band_units;
    const uint32_t rows = min(schedule.band_rows, schedule.rows - band * schedule.band_rows);
    const int fast = band * schedule.band_rows + in_band % rows;
    // Every other band goes backwards, and so starts with the columns that are still in the L2.
    const int slow = band % 2 == 0 ? in_band / rows : schedule.cols - 1 - in_band / rows;
    const int row = Shape.goes_down() ? fast : slow, col = Shape.goes_down() ? slow : fast;
    const uint32_t batch = arguments.outputs.batch;
    const int first_step = d_batch / batch * schedule.steps_per_split;
    return {{static_cast<int>(d_batch % batch),
             static_cast<int>(row * Shape.cluster_m + rank % Shape.cluster_m) * Shape.tile_m,
             static_cast<int>(col * Shape.cluster_n + rank / Shape.cluster_m) * Shape.tile_n},
            static_cast<int>(d_batch),
            first_step,
            min(schedule.steps_per_split, schedule.steps - first_step)};
  }
};

/// A convolution's steps go through the channels of one tap after another. A GEMM has only one tap.
template <KernelShape Shape>
struct Cursor {
  int k;
  int tap = 0;
  int tap_y = 0;
  int tap_x = 0;

  WARPFUSE_INLINE Cursor(const ProductArguments& arguments, uint32_t step) : k(step * Shape.tile_k) {
    if constexpr (Shape.gathers) {
      const uint32_t steps_per_tap = ceil_div<uint32_t>(arguments.k, Shape.tile_k);
      k = step % steps_per_tap * Shape.tile_k;
      tap = step / steps_per_tap;
      tap_y = step / steps_per_tap / arguments.patches.x.taps;
      tap_x = tap - tap_y * arguments.patches.x.taps;
    }
  }

  WARPFUSE_INLINE void advance(const ProductArguments& arguments) {
    k += Shape.tile_k;
    if (!Shape.gathers || k < arguments.k) return;
    k = 0;
    ++tap;
    if (++tap_x < arguments.patches.x.taps) return;
    tap_x = 0;
    ++tap_y;
  }
};

/// Of a patch's window. It may lie in the padding.
template <class Index>
WARPFUSE_INLINE Pixel corner_of(const Patches& patches, Index patch) {
  const Index line = patch / patches.x.positions;
  return {static_cast<int>(line / patches.y.positions), patches.y.coordinate(line % patches.y.positions, 0),
          patches.x.coordinate(patch % patches.x.positions, 0)};
}

}  // namespace warpfuse::linalg
