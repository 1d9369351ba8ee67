// A convolution's tiles, and their input.
//
// A tile's rows and its halo go to shared memory once, for all taps. ldmatrix takes an address for each row,
// so a tap only moves each lane's address: by the width of that lane's own image, or to zeros if it would
// leave the image.
//
// Generated before this file: kShape.
#pragma once

#include "linalg/cuda/fragment.cuh"
#include "linalg/cuda/kernels/swizzle.cuh"
#include "linalg/cuda/mma.cuh"
#include "linalg/ragged/cuda/kernels/octet.cuh"

namespace warpfuse::ragged {

/// Of the input, in one tensor-core instruction. A slab has two such slices.
constexpr int kSliceBytes = 32;

static_assert(kShape.halo % 2 == 0 && kShape.halo <= kRowsBefore);
static_assert(kShape.tile_rows() + kShape.halo <= kRowsAfter);

struct Tile {
  int row;
  /// The first of the sums.
  int slab;
};

/// They go through all columns of some rows before the next rows.
class Tiles {
 public:
  WARPFUSE_INLINE explicit Tiles(const ConvArguments& arguments)
      : rows_(arguments.batch.counts->rows),
        across_(ceil_div(arguments.sum_slabs, kShape.tile_slabs)),
        down_(ceil_div<uint32_t>(rows_, kShape.tile_rows())),
        goes_backwards_(arguments.goes_backwards) {}

  WARPFUSE_INLINE int rows() const { return rows_; }
  WARPFUSE_INLINE uint32_t count() const { return across_ * down_; }

  WARPFUSE_INLINE Tile operator[](uint32_t index) const {
    const int band = goes_backwards_ ? down_ - 1 - index / across_ : index / across_;
    return {band * kShape.tile_rows(), static_cast<int>(index % across_) * kShape.tile_slabs};
  }

 private:
  int rows_;
  uint32_t across_;
  uint32_t down_;
  bool goes_backwards_;
};

WARPFUSE_INLINE Point point_at(const Batch& batch, int row, int rows) {
  return row < rows ? batch.points[row] : Point{};
}

WARPFUSE_INLINE uint32_t weight_stage(int stage) {
  return shared_base() + stage * kShape.weight_stage_bytes();
}
WARPFUSE_INLINE uint32_t input_stage(int stage) {
  return shared_base() + kShape.inputs_offset() + stage * kShape.input_stage_bytes();
}

/// Where a tile's part of one slab starts.
WARPFUSE_INLINE const char* input_source(const ConvArguments& arguments, Tile tile, int slab) {
  return arguments.input + slab * arguments.batch.slab_bytes + (tile.row - kShape.halo) * kRowBytes;
}
WARPFUSE_INLINE const char* weight_source(const ConvArguments& arguments, Tile tile, int slab, int tap) {
  return arguments.weights + int64_t{(slab * kShape.taps() + tap) * arguments.sum_slabs + tile.slab} *
                                 (kSlabChannels * kRowBytes);
}

/// For the whole block, before a barrier.
WARPFUSE_INLINE void write_zeros() {
  constexpr int kOctets = kZeroBytes / kOctetBytes;
  if constexpr (kShape.size > 1) {
    for (int i = threadIdx.x; i < kShape.input_stages * kShape.step_slabs * kOctets; i += kShape.threads())
      shared_as<uint4>(input_stage(0) + i / kOctets * kShape.input_slab_bytes() +
                       i % kOctets * kOctetBytes) = {};
  }
}

/// A warp's input for one slice: four registers for each strip.
using InputSlice = HalfPair[kShape.strips][4];

/// The windows of a warp's rows.
class Windows {
 public:
  /// `first` is the warp's first row in the tile.
  WARPFUSE_INLINE Windows(const Batch& batch, Tile tile, int first, int rows)
      : row_(first + lane_index() % 16) {
    if constexpr (kShape.size > 1) {
#pragma unroll
      for (int i = 0; i < kShape.strips; ++i) {
        const Point point = point_at(batch, tile.row + row_ + i * kStripRows, rows);
        uint32_t columns = 0, lines = 0;
#pragma unroll
        for (int tap = 0; tap < kShape.size; ++tap) {
          columns |= (uint32_t{point.x} + tap - kReach < point.width) << tap;
          lines |= (uint32_t{point.y} + tap - kReach < point.height) << tap * kShape.size;
        }
        inside_[i] = columns * lines;
        widths_[i] = point.width;
      }
    }
  }

  WARPFUSE_INLINE void aim(int stage, uint32_t tap) {
    constexpr int kRowZero = kShape.zero_bytes() + kShape.halo * kRowBytes;
#pragma unroll
    for (int i = 0; i < kShape.strips; ++i) {
      int row = row_ + i * kStripRows;
      if constexpr (kShape.size > 1)
        row += (tap / kShape.size - kReach) * widths_[i] + tap % kShape.size - kReach;
      uint32_t offset = kRowZero + octet_offset(row, lane_index() / 16);
      // The zeros are read from the banks that the row would have had.
      if (kShape.size > 1 && (inside_[i] >> tap & 1) == 0) offset %= kZeroBytes;
      addresses_[i] = input_stage(stage) + offset;
    }
  }

  /// `slice` counts through the slabs of the stage.
  WARPFUSE_INLINE void load(InputSlice& to, int slice) const {
#pragma unroll
    for (int i = 0; i < kShape.strips; ++i)
      load_cores(to[i], (addresses_[i] ^ slice % 2 * kSliceBytes) + slice / 2 * kShape.input_slab_bytes());
  }

 private:
  static constexpr int kReach = kShape.size / 2;

  int row_;
  /// A bit for each tap.
  uint32_t inside_[kShape.strips];
  int widths_[kShape.strips];
  uint32_t addresses_[kShape.strips];
};

/// What a warp gathers from a tile's steps.
struct Sums {
  Accumulator<kShape.strips, kShape.tile_cols()> products = {};
  /// Of the lane's share of the input in its two rows of each strip, which are those of its products.
  float squares[kShape.strips][2] = {};

  WARPFUSE_INLINE void add_squares(const InputSlice& slice) {
    if constexpr (kShape.epilogue.normalizes) {
#pragma unroll
      for (int i = 0; i < 4 * kShape.strips; ++i) {
        const auto [first, second] = unpack(slice[i / 4][i % 4]);
        float& sum = squares[i / 4][i % 2];
        sum = fmaf(first, first, fmaf(second, second, sum));
      }
    }
  }
};

}  // namespace warpfuse::ragged
