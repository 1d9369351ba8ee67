// From the deltas of the network's inputs to the gradients of the taps and the nodes.
//
// The work turns by a right angle here. A thread has one pair of inputs and one column of texels in every
// block, so the taps' sums stay in its registers for the whole kernel, and a node's take two shuffles.
#pragma once

#include "texture/cuda/kernels/filters.cuh"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {

class FilterGradients {
 public:
  /// Of the strips from `first_strip` on, which come in order. `deltas` is their panel, and `nodes` are
  /// theirs.
  WARPFUSE_INLINE void add(const HalfPair* deltas, const HalfPair* nodes, const Taps* taps, int first_strip,
                           HalfPair* d_nodes) {
    for_each_task([&](Sums& sums, Task task) {
      Taps own[kBlockSide];
#pragma unroll
      for (int i = 0; i < kBlockSide; ++i) own[i] = taps[task.taps_index(i)];
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip) {
        HalfPair rows[2][kNodesAcross] = {};
#pragma unroll
        for (int x = 0; x < kNodesAcross; ++x) rows[0][x] = strip + first_strip > 0 ? sums.lower_nodes[x] : 0;
#pragma unroll
        for (int block = 0; block < kBlocksAcross; ++block) {
#pragma unroll
          for (int i = 0; i < kBlockSide; ++i) {
            const HalfPair delta =
                deltas[(strip * kBlocksAcross + block) * kBlockTexels * kPairs + task.delta_index(i)];
#pragma unroll
            for (int corner = 0; corner < kCorners; ++corner) {
              const int x = block + corner % 2, y = corner / 2;
              const HalfPair value = nodes[((strip + y) * kNodesAcross + x) * kPairs + task.pair()];
              sums.taps[i][corner] = multiply_add(delta, value, sums.taps[i][corner]);
              rows[y][x] = multiply_add(delta, own[i].value[corner], rows[y][x]);
            }
          }
        }
#pragma unroll
        for (int x = 0; x < kNodesAcross; ++x) sums.lower_nodes[x] = rows[1][x];
        store_nodes(rows[0], task, d_nodes + (first_strip + strip) * kNodesAcross * kPairs);
      }
      if (first_strip + kStrips == kBlocksAcross)
        store_nodes(sums.lower_nodes, task, d_nodes + kBlocksAcross * kNodesAcross * kPairs);
    });
  }

  WARPFUSE_INLINE void store_taps(float* d_taps) {
    for_each_task([&](const Sums& sums, Task task) {
#pragma unroll
      for (int i = 0; i < kBlockSide; ++i) {
        Packed<float2, kCorners> wide;
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) wide.value[corner] = unpack(sums.taps[i][corner]);
        reinterpret_cast<decltype(wide)*>(d_taps)[task.taps_index(i)] = wide;
      }
    });
  }

 private:
  static constexpr int kStrips = kPlan.strips(), kThreads = kPlan.threads();
  static constexpr int kTasks = kPairs * kBlockSide, kTurns = ceil_div(kTasks, kThreads);
  static constexpr int kOctetPairs = kOctet / 2;

  struct Task {
    uint32_t octet;
    uint32_t column;
    uint32_t pair_in_octet;

    WARPFUSE_INLINE int pair() const { return octet * kOctetPairs + pair_in_octet; }
    /// A warp's two octets take the rows in different orders, and so never meet in a bank.
    WARPFUSE_INLINE uint32_t texel(int i) const { return (i ^ octet % 2) * kBlockSide + column; }
    WARPFUSE_INLINE int taps_index(int i) const {
      return (octet * kBlockTexels + texel(i)) * kOctetPairs + pair_in_octet;
    }
    WARPFUSE_INLINE int delta_index(int i) const {
      return i / 2 * 8 * kPairs + (octet * 8 + texel(i % 2)) * kOctetPairs + pair_in_octet;
    }
  };

  struct Sums {
    HalfPair taps[kBlockSide][kCorners];
    /// Of the last strip, which the next goes on with.
    HalfPair lower_nodes[kNodesAcross];
  };

  template <class Visit>
  WARPFUSE_INLINE void for_each_task(Visit&& visit) {
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const uint32_t task = turn * kThreads + threadIdx.x;
      if (task < kTasks)
        visit(sums_[turn],
              Task{task / kOctetPairs / kBlockSide, task / kOctetPairs % kBlockSide, task % kOctetPairs});
    }
  }

  static WARPFUSE_INLINE void store_nodes(const HalfPair (&row)[kNodesAcross], Task task, HalfPair* d_row) {
#pragma unroll
    for (int x = 0; x < kNodesAcross; ++x) {
      HalfPair sum = row[x];
      sum = multiply_add(__shfl_xor_sync(~0U, sum, kOctetPairs), kPairOfOnes, sum);
      sum = multiply_add(__shfl_xor_sync(~0U, sum, 2 * kOctetPairs), kPairOfOnes, sum);
      if (task.column == x % kBlockSide) d_row[x * kPairs + task.pair()] = sum;
    }
  }

  Sums sums_[kTurns] = {};
};

}  // namespace warpfuse::texture
