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

/// d (16 x 8) += a (16 x 16) * b (16 x 8).
WARPFUSE_INLINE void mma(float* d, const HalfPair* a, const HalfPair* b) {
#if WARPFUSE_ARCH >= 80
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[2 * k]), "r"(a[2 * k + 1]), "r"(b[k]));
  }
#endif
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
