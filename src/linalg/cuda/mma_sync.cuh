// Products on any tensor cores since Turing. One warp runs each, to completion. wgmma.cuh has the same
// interface for Hopper.
#pragma once

#include "linalg/cuda/fragment.cuh"

namespace warpfuse::linalg {

/// Warps that must start a product together.
inline constexpr int kTeamWarps = 1;
/// Whether a warp can do other work between starting and finishing a product.
inline constexpr bool kProductsRunAside = false;

/// How many of a result's `cols` to compute at a time. A wide one goes in parts, which leaves registers for
/// loading the operands ahead. Turing has the fewest to spare: its small shared memory gives each warp more
/// of a gradient.
WARPFUSE_INLINE constexpr int columns_at_once(int cols) {
  if (cols < 64 || cols % 32 != 0) return cols;
  return WARPFUSE_ARCH < 80 ? 32 : cols / 2;
}

/// d = a * b^T or, if `Transposed`, d = a * b. Each block of b is loaded once and serves every tile.
template <bool Transposed, int Tiles, int N, int K, int Cols>
WARPFUSE_INLINE void start_product(Accumulator<Tiles, N>& d, Fragment<Tiles, K>& a, SharedMatrix<Cols> b) {
  scheduling_fence();
  d = {};
#pragma unroll
  for (int k = 0; k < K; k += 16) {
#pragma unroll
    for (int n = 0; n < N; n += 16) {
      HalfPair cores[4];
      if constexpr (Transposed) {
        b.from(k, n).template load_block<CoreOrder::kDownFirst, true>(cores);
      } else {
        b.from(n, k).template load_block<CoreOrder::kAcrossFirst>(cores);
      }
#pragma unroll
      for (int tile = 0; tile < Tiles; ++tile) {
        mma(d.from(tile, n), a.block(tile, k), cores);
        if (n + 8 < N) mma(d.from(tile, n + 8), a.block(tile, k), cores + 2);
      }
    }
  }
}

template <int Later = 0, int Tiles, int N, int K>
WARPFUSE_INLINE void finish_product(Accumulator<Tiles, N>&, Fragment<Tiles, K>&) {}

/// sums (M x N, laid out as an Accumulator) += a^T * b, over the first 16 rows of both.
template <int M, int N, int ACols, int BCols>
WARPFUSE_INLINE void add_outer_products(float* sums, SharedMatrix<ACols> a, SharedMatrix<BCols> b) {
  HalfPair left[M / 16][4];
#pragma unroll
  for (int m = 0; m < M; m += 16)
    a.from(0, m).template load_block<CoreOrder::kAcrossFirst, true>(left[m / 16]);
#pragma unroll
  for (int n = 0; n < N; n += 16) {
    HalfPair right[4];
    b.from(0, n).template load_block<CoreOrder::kDownFirst, true>(right);
#pragma unroll
    for (int m = 0; m < M; m += 16) {
      mma(sums + m / 16 * N / 2 + n / 2, left[m / 16], right);
      mma(sums + m / 16 * N / 2 + n / 2 + 4, left[m / 16], right + 2);
    }
  }
}

}  // namespace warpfuse::linalg
