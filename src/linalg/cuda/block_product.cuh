// A plain product of fp32 matrices of any size and layout. A block of four warps computes one 64 x 64 tile,
// each warp a quarter. The operands pass through shared memory 32 steps of the sum at a time, while the next
// 32 are on their way into registers.
#pragma once

#include "linalg/cuda/block_product.h"
#include "linalg/cuda/fragment.cuh"
#include "linalg/cuda/mma.cuh"

namespace warpfuse::linalg {

/// Which of an operand's indices runs through consecutive memory.
enum class Contiguous { kKeptAxis, kSummedAxis };

/// `read(i, k)` gives an operand's element, where i counts from the tile's edge, and zero beyond the matrix.
template <Contiguous Order, class Read>
struct Operand {
  static constexpr int kEach = kProductTile * kProductDepth / kProductThreads;
  /// The padding spreads the four rows that a warp reads at once over the banks.
  using Stage = float[kProductDepth][kProductTile + 8];

  Read read;
  float held[kEach];

  WARPFUSE_INLINE void fetch(int first_k, int end_k) {
    for_each_element(
        [&](float& value, int i, int k) { value = first_k + k < end_k ? read(i, first_k + k) : 0; });
  }

  template <bool Tf32>
  WARPFUSE_INLINE void put(Stage& stage) {
    for_each_element([&](float value, int i, int k) {
      if constexpr (Tf32) value = round_to_tf32(value);
      stage[k][i] = value;
    });
  }

 private:
  template <class Visit>
  WARPFUSE_INLINE void for_each_element(Visit&& visit) {
#pragma unroll
    for (int n = 0; n < kEach; ++n) {
      if constexpr (Order == Contiguous::kKeptAxis) {
        visit(held[n], threadIdx.x % kProductTile, threadIdx.x / kProductTile + 2 * n);
      } else {
        visit(held[n], threadIdx.x / 8 + n / 4 * 16, threadIdx.x % 8 + n % 4 * 8);
      }
    }
  }
};

template <Contiguous Order, class Read>
WARPFUSE_INLINE Operand<Order, Read> operand(Read read) {
  return {read};
}

/// Calls `visit(row, col, pair)` with the sums of a(row, k) * b(col, k) and a(row, k) * b(col + 1, k), for
/// each even column of the tile. The products are in TF32 on tensor cores, or else in fp32.
template <bool Tf32, class A, class B, class Visit>
WARPFUSE_INLINE void block_product(A a, B b, int first_k, int end_k, Visit&& visit) {
  __shared__ alignas(8) typename A::Stage left, right;
  const int first_row = threadIdx.x / kWarpSize / 2 * 32, first_col = threadIdx.x / kWarpSize % 2 * 32;
  const int row = first_row + lane_row();
  Accumulator<2, 32> sums = {};

  a.fetch(first_k, end_k);
  b.fetch(first_k, end_k);
  for (; first_k < end_k; first_k += kProductDepth) {
    __syncthreads();
    a.template put<Tf32>(left);
    b.template put<Tf32>(right);
    __syncthreads();
    a.fetch(first_k + kProductDepth, end_k);
    b.fetch(first_k + kProductDepth, end_k);

    if constexpr (Tf32) {
#pragma unroll
      for (int step = 0; step < kProductDepth; step += 8) {
        const int k = step + lane_index() % 4;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          const int tile = i / 4, r = row + 16 * tile, col = i % 4 * 8, c = first_col + col + lane_row();
          const float lefts[] = {left[k][r], left[k][r + 8], left[k + 4][r], left[k + 4][r + 8]};
          const float rights[] = {right[k][c], right[k + 4][c]};
          mma_tf32(sums.from(tile, col), lefts, rights);
        }
      }
    } else {
#pragma unroll 8
      for (int k = 0; k < kProductDepth; ++k) {
        for_each_pair<2, 32>([&](int tile, int octet, int half) {
          const float factor = left[k][row + 16 * tile + 8 * half];
          const auto pair = reinterpret_cast<const float2&>(right[k][first_col + 8 * octet + lane_column()]);
          sums.pair[tile][octet][half].x += factor * pair.x;
          sums.pair[tile][octet][half].y += factor * pair.y;
        });
      }
    }
  }
  for_each_place<2, 32>(sums.from(0, 0),
                        [&](int r, int c, float2 pair) { visit(first_row + r, first_col + c, pair); });
}

}  // namespace warpfuse::linalg
