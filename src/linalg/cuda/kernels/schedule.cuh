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
    Task task = Shape.by_position ? at_position(arguments, unit, Shape.tile_k)
                                  : in_matrix(arguments, unit, Shape.goes_down());
    task.place.row = (task.place.row * Shape.cluster_m + rank % Shape.cluster_m) * Shape.tile_m;
    task.place.col = (task.place.col * Shape.cluster_n + rank / Shape.cluster_m) * Shape.tile_n;
    return task;
  }

 private:
  // These count the place in clusters.

  static WARPFUSE_INLINE Task in_matrix(const ProductArguments& arguments, uint32_t unit, bool goes_down) {
    const Schedule& schedule = arguments.schedule;
    const uint32_t matrix_units = schedule.rows * schedule.cols,
                   band_units = schedule.band_rows * schedule.cols;
    const uint32_t d_batch = unit / matrix_units, band = unit % matrix_units / band_units;
    const uint32_t in_band = unit % matrix_units % band_units;
    const uint32_t rows = min(schedule.band_rows, schedule.rows - band * schedule.band_rows);
    const int fast = band * schedule.band_rows + in_band % rows;
    // Every other band goes backwards, and so starts with the columns that are still in the L2.
    const int slow = band % 2 == 0 ? in_band / rows : schedule.cols - 1 - in_band / rows;
    const uint32_t batch = arguments.outputs.batch;
    const int first_step = d_batch / batch * schedule.steps_per_split;
    return {{static_cast<int>(d_batch % batch), goes_down ? fast : slow, goes_down ? slow : fast},
            static_cast<int>(d_batch),
            first_step,
            min(schedule.steps_per_split, schedule.steps - first_step)};
  }

  /// Neighbouring positions read the same pixels, so a band of images goes through them all before the next.
  static WARPFUSE_INLINE Task at_position(const ProductArguments& arguments, uint32_t unit, int tile_k) {
    const Schedule& schedule = arguments.schedule;
    const Patches& patches = arguments.patches;
    const uint32_t positions = arguments.outputs.batch, cols = schedule.cols, splits = schedule.splits;
    const uint32_t band_units = schedule.band_rows * cols * splits * positions;
    const uint32_t first_row = unit / band_units * schedule.band_rows;
    const uint32_t tiles = min(schedule.band_rows, schedule.rows - first_row) * cols;
    const uint32_t tile = unit % band_units % tiles, part = unit % band_units / tiles, split = part % splits;
    const auto [y, x] = schedule.interior.nth_position(patches, part / splits);
    const uint32_t steps = taps_on_image(patches.y, y).count * taps_on_image(patches.x, x).count *
                           ceil_div<uint32_t>(arguments.k, tile_k);
    const uint32_t each = steps / splits, longer = steps % splits;
    const int position = y * patches.x.positions + x;
    return {{position, static_cast<int>(first_row + tile / cols), static_cast<int>(tile % cols)},
            static_cast<int>(split * positions + position),
            static_cast<int>(split * each + min(split, longer)),
            static_cast<int>(each + (split < longer))};
  }
};

/// A convolution's steps go through the channels of one tap after another. A GEMM has only one tap.
template <KernelShape Shape>
class Cursor {
 public:
  int k;
  int tap = 0;
  int tap_y = 0;
  int tap_x = 0;

  WARPFUSE_INLINE Cursor(const ProductArguments& arguments, const Task& task)
      : k(task.first_step * Shape.tile_k) {
    if constexpr (Shape.gathers) {
      const auto& [images, image_pitch, y, x, channels, channel_pitch] = arguments.patches;
      if constexpr (Shape.by_position) {
        const uint32_t position = task.place.batch;
        const int down = position / x.positions, across = position % x.positions;
        corner_ = y.coordinate(down, 0) * x.extent + x.coordinate(across, 0);
        tap_y = taps_on_image(y, down).first;
        line_ = taps_on_image(x, across);
      }
      const Range taps = line(arguments);
      const uint32_t steps_per_tap = ceil_div<uint32_t>(arguments.k, Shape.tile_k);
      const uint32_t taps_before = task.first_step / steps_per_tap;
      k = task.first_step % steps_per_tap * Shape.tile_k;
      tap_y += taps_before / taps.count;
      tap_x = taps.first + taps_before % taps.count;
      tap = tap_y * x.taps + tap_x;
    }
  }

  /// By position: the one that the tap falls on, counted through an image.
  WARPFUSE_INLINE int pixel(const Patches& patches) const {
    return corner_ + tap_y * patches.y.dilation * patches.x.extent + tap_x * patches.x.dilation;
  }

  WARPFUSE_INLINE void advance(const ProductArguments& arguments) {
    k += Shape.tile_k;
    if (!Shape.gathers || k < arguments.k) return;
    k = 0;
    ++tap;
    const auto [first, count] = line(arguments);
    if (++tap_x < first + count) return;
    tap += arguments.patches.x.taps - count;
    tap_x = first;
    ++tap_y;
  }

 private:
  /// The taps that it takes in each line of the window.
  WARPFUSE_INLINE Range line(const ProductArguments& arguments) const {
    return Shape.by_position ? line_ : Range{0, arguments.patches.x.taps};
  }

  int corner_ = 0;
  Range line_ = {};
};

/// Of a patch's window. It may lie in the padding.
template <class Index>
WARPFUSE_INLINE Pixel corner_of(const Patches& patches, Index patch) {
  const Index line = patch / patches.x.positions;
  return {static_cast<int>(line / patches.y.positions), patches.y.coordinate(line % patches.y.positions, 0),
          patches.x.coordinate(patch % patches.x.positions, 0)};
}

}  // namespace warpfuse::linalg
