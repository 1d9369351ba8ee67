// Activations and deltas on their way from one kernel to the next, in fp16 in the workspace.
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

/// As a Source or Sink of the MLP. Columns from `LiveCols` on read as zero, whatever they hold.
template <int Cols, int LiveCols = Cols>
struct StoredTiles {
  HalfPair* words;
  int n_samples;

  WARPFUSE_INLINE StoredTiles(HalfPair* words, int n_samples) : words(words), n_samples(n_samples) {}
  WARPFUSE_INLINE explicit StoredTiles(const SegmentArguments& arguments)
      : StoredTiles(arguments.stored_inputs, arguments.n_samples) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    constexpr int kLineWords = 32;
#pragma unroll
    for (int line = 0; line < Tiles * kTileWords / kLineWords; line += kWarpSize) {
      const int word = (line + lane_index()) * kLineWords;
      if (word < Tiles * kTileWords && first + word / kTileWords * 16 < n_samples)
        prefetch_to_l2(tile_of(first) + word);
    }
  }

  /// Tiles past the end are read from kZeroTile. Zeroing their registers under a branch instead would have
  /// ptxas serialise the wgmmas that are in flight meanwhile.
  template <int Tiles>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      const int sample = first + 16 * tile;
      const uint2* mine = my_rows(sample < n_samples ? tile_of(sample) : kZeroTile<kTileWords>);
#pragma unroll
      for (int octet = 0; octet < Cols / 8; ++octet) {
        const int live = 8 * octet + 8 <= LiveCols ? 2 : LiveCols - 8 * octet - lane_column();
        const uint32_t mask = live >= 2 ? ~0U : live == 1 ? 0xffff : 0;
        const uint2 rows = mine[octet * kWarpSize];
        fragment.pair[tile][octet][0] = rows.x & mask;
        fragment.pair[tile][octet][1] = rows.y & mask;
      }
    }
  }

  template <int Tiles>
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
  static constexpr int kTileWords = 16 * Cols / 2;

  WARPFUSE_INLINE HalfPair* tile_of(int sample) const { return words + int64_t{sample} * (Cols / 2); }

  /// The lane's two rows of the tile's first octet.
  static WARPFUSE_INLINE uint2* my_rows(HalfPair* tile) {
    return opaque(reinterpret_cast<uint2*>(tile) + (4 * lane_column() + lane_row()));
  }
};

/// For kernels that have one sample a thread: N consecutive features, from a multiple of N.
template <int Cols>
struct StoredFeatures {
  static constexpr int kSampleMultiple = 16;

  HalfPair* words;

  WARPFUSE_INLINE explicit StoredFeatures(const FeatureArguments& arguments) : words(arguments.stored) {}

  template <int N>
  WARPFUSE_INLINE void load(float (&values)[N], int sample, int first_col) const {
    if constexpr (N == 1) {
      values[0] = single(sample, first_col).get(0);
    } else {
#pragma unroll
      for (int i = 0; i < N; i += 2) {
        const float2 both = unpack(pair(sample, first_col + i));
        values[i] = both.x;
        values[i + 1] = both.y;
      }
    }
  }

  template <int N>
  WARPFUSE_INLINE void store(const float (&values)[N], int sample, int first_col) const {
    if constexpr (N == 1) {
      single(sample, first_col).set(values);
    } else {
#pragma unroll
      for (int i = 0; i < N; i += 2) pair(sample, first_col + i) = pack(values[i], values[i + 1]);
    }
  }

 private:
  WARPFUSE_INLINE HalfPair& pair(uint32_t sample, uint32_t col) const {
    return words[sample / 16 * (16 * Cols / 2) + col / 2 * 16 + sample % 16];
  }
  WARPFUSE_INLINE Packed<uint16_t, 1>& single(int sample, int col) const {
    return reinterpret_cast<Packed<uint16_t, 1>*>(&pair(sample, col))[col % 2];
  }
};

/// The same interface to a caller's fp32 matrix.
struct PlainFeatures {
  static constexpr int kSampleMultiple = 1;

  MatrixView<float> matrix;

  WARPFUSE_INLINE explicit PlainFeatures(const FeatureArguments& arguments) : matrix(arguments.plain) {}

  template <int N>
  WARPFUSE_INLINE void load(float (&values)[N], int sample, int first_col) const {
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = matrix(sample, first_col + i);
  }

  template <int N>
  WARPFUSE_INLINE void store(const float (&values)[N], int sample, int first_col) const {
#pragma unroll
    for (int i = 0; i < N; ++i) matrix(sample, first_col + i) = values[i];
  }
};

}  // namespace warpfuse::field
