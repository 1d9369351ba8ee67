// Activations and deltas on their way from one kernel to the next, in 16 bits in the workspace.
//
// Each tile of 16 samples is one run of memory, ordered by pair of columns and then by sample. A warp of the
// MLP so moves 256 consecutive bytes at a time, and a kernel that has one sample a thread moves 64. A tile
// that holds any sample is written whole.
#pragma once

#include "field/cuda/kernels/arguments.h"
#include "linalg/cuda/fragment.cuh"

namespace warpfuse::field {

using namespace linalg;

template <int Words>
__device__ __align__(8) HalfPair kZeroTile[Words] = {};

/// Some columns of tiles that have `TileCols`: a Source of the MLP, or a part of a Concatenation.
template <int TileCols, int FirstCol = 0, int EndCol = TileCols>
struct StoredTiles {
  static constexpr int kFirstCol = FirstCol, kEndCol = EndCol;

  HalfPair* words;
  int n_samples;

  WARPFUSE_INLINE StoredTiles(HalfPair* words, int n_samples) : words(words), n_samples(n_samples) {}
  WARPFUSE_INLINE explicit StoredTiles(const SegmentArguments& arguments)
      : StoredTiles(arguments.stored_inputs, arguments.n_samples) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    constexpr int kLineCols = 4, kLineWords = 32;
    constexpr int kLines = ceil_div(EndCol, kLineCols) - FirstCol / kLineCols;
#pragma unroll
    for (int done = 0; done < Tiles * kLines; done += kWarpSize) {
      const uint32_t line = done + lane_index();
      const int sample = first + line / kLines * 16;
      if (line < Tiles * kLines && sample < n_samples)
        prefetch_to_l2(tile_of(sample) + (FirstCol / kLineCols + line % kLines) * kLineWords);
    }
  }

  /// Tiles past the end are read from kZeroTile. Zeroing their registers under a branch instead would have
  /// ptxas serialise the wgmmas that are in flight meanwhile.
  template <class Put>
  WARPFUSE_INLINE void fill(int first, Put&& put) const {
    const uint2* mine = my_rows(first < n_samples ? tile_of(first) : kZeroTile<16 * round_up(EndCol, 8) / 2>);
#pragma unroll
    for (int octet = FirstCol / 8; octet < ceil_div(EndCol, 8); ++octet) {
      const uint2 rows = mine[octet * kWarpSize];
      put(octet, 0, rows.x);
      put(octet, 1, rows.y);
    }
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      fill(first + 16 * tile,
           [&](int octet, int half, HalfPair pair) { fragment.pair[tile][octet][half] = pair; });
    }
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void store(const Fragment<Tiles, Cols>& fragment, int first) const {
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      const int sample = first + 16 * tile;
      if (sample >= n_samples) return;
      uint2* mine = my_rows(tile_of(sample));
#pragma unroll
      for (int octet = 0; octet < Cols / 8; ++octet) {
        mine[octet * kWarpSize] = {fragment.pair[tile][octet][0], fragment.pair[tile][octet][1]};
      }
    }
  }

 private:
  WARPFUSE_INLINE HalfPair* tile_of(int sample) const { return words + int64_t{sample} * (TileCols / 2); }

  /// The lane's two rows of the tile's first octet.
  static WARPFUSE_INLINE uint2* my_rows(HalfPair* tile) {
    return opaque(reinterpret_cast<uint2*>(tile) + (4 * lane_column() + lane_row()));
  }
};

}  // namespace warpfuse::field
