// From the cells' values to the network's inputs. A tile's 16 rows are the texels of one block, so every lane
// has the same two texels in every tile, and loads their taps once for all.
//
// Generated before this file: kPlan.
#pragma once

#include "field/cuda/kernels/mlp.cuh"
#include "texture/cuda/kernels/arguments.h"

namespace warpfuse::texture {

using namespace linalg;

inline constexpr Shape kShape = kPlan.shape;
inline constexpr int kInputs = kShape.inputs(), kPairs = kInputs / 2, kOctets = kInputs / kOctet;
inline constexpr int kTiles = kPlan.tiles, kWeights = kShape.weights();
inline constexpr field::SegmentShape kSegment = kPlan.segment();

using Inputs = Fragment<kTiles, kInputs>;
using Outputs = Accumulator<kTiles, kOutputs>;
/// For a texel and a pair of inputs, at each corner.
using Taps = Packed<HalfPair, kCorners>;
using Octet = Packed<HalfPair, kOctet / 2>;

template <class T, int OffsetBytes>
WARPFUSE_INLINE T* shared_at() {
  return reinterpret_cast<T*>(dynamic_shared() + OffsetBytes);
}

/// finish_copy_to_shared() completes it.
WARPFUSE_INLINE const Taps* start_loading_taps(const uint16_t* working_copy) {
  constexpr int kBytes = kPlan.tap_bytes();
  if constexpr (!kPlan.shares_taps) return reinterpret_cast<const Taps*>(working_copy + kWeights);
  start_copy_to_shared(shared_at<Taps, kPlan.taps_offset()>(), working_copy + kWeights, kBytes);
  return shared_at<Taps, kPlan.taps_offset()>();
}

WARPFUSE_INLINE HalfPair weighted_sum(const Taps& weights, const HalfPair (&corners)[kCorners]) {
  HalfPair sum = 0;
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner)
    sum = multiply_add(weights.value[corner], corners[corner], sum);
  return sum;
}

/// A pair of coarse features at a node. They are the largest inputs, so the sum is rounded only once.
WARPFUSE_INLINE HalfPair coarse_at_node(const HalfPair (&corners)[kCorners], int x, int y) {
  float2 sum = {};
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner) {
    sum.x += corner_share(corner, x, y) * unpack(corners[corner]).x;
    sum.y += corner_share(corner, x, y) * unpack(corners[corner]).y;
  }
  return pack(sum.x, sum.y);
}

/// The values that a patch reads, which belong to it and to those ahead of it.
class PatchValues {
 public:
  WARPFUSE_INLINE PatchValues(const uint16_t* values, const Patch& patch)
      : values_(values), own_(patch.ahead(0)), right_(patch.ahead(1)), below_(patch.ahead(2)) {}

  WARPFUSE_INLINE int index() const { return own_; }

  /// `Threads` together bring `Cols` x `Rows` nodes from (left, top) on toward the SM.
  template <int Cols, int Rows, int Threads>
  WARPFUSE_INLINE void prefetch(int thread, int left, int top) const {
    constexpr int kLineValues = 64, kLines = ceil_div(kShape.fine, kLineValues) + 1;
    for (int i = thread; i < Cols * Rows * kLines; i += Threads) {
      const int node = i / kLines;
      prefetch_to_l2(fine(left + node % Cols, top + node / Cols) +
                     min(i % kLines * kLineValues, kShape.fine - 1));
    }
    if (thread < kCorners) prefetch_to_l2(coarse(thread));
  }

  /// `Threads` together write a row of inputs' values for each of those nodes.
  template <int Cols, int Rows, int Threads>
  WARPFUSE_INLINE void stage(int thread, int left, int top, HalfPair* nodes) const {
    constexpr int kChunks = Cols * Rows * kFineOctets, kTurns = ceil_div(kChunks, Threads);

    static_assert(Cols * Rows * kCoarsePairs <= Threads);
    Octet chunks[kTurns];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const uint32_t chunk = min(turn * Threads + thread, kChunks - 1);
      chunks[turn] = *fine_chunk<Cols>(left, top, chunk);
    }
    if (const uint32_t node = thread / kCoarsePairs, pair = thread % kCoarsePairs; node < Cols * Rows) {
      HalfPair corners[kCorners];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner)
        corners[corner] = reinterpret_cast<const HalfPair*>(coarse(corner))[pair];
      nodes[node * kPairs + pair] = coarse_at_node(corners, left + node % Cols, top + node / Cols);
    }
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const uint32_t chunk = turn * Threads + thread;
      if (chunk < kChunks) reinterpret_cast<Octet*>(nodes)[place_of(chunk)] = chunks[turn];
    }
  }

  /// The same for a warp, in two halves between which it can do other work. Until the second, the patch's
  /// corners lie where the first nodes' coarse values will.
  template <int Cols, int Rows>
  WARPFUSE_INLINE void start_staging(int left, int top, HalfPair* nodes) const {
    constexpr int kChunks = Cols * Rows * kFineOctets;
    static_assert(Cols * Rows >= kCorners);
    const auto* octets = reinterpret_cast<const Octet*>(nodes);
#pragma unroll
    for (uint32_t chunk = lane_index(); chunk - lane_index() < kChunks; chunk += kWarpSize) {
      if (chunk < kChunks)
        start_chunk_copy(shared_address(octets + place_of(chunk)), fine_chunk<Cols>(left, top, chunk));
    }
    if (lane_index() < kCorners)
      start_chunk_copy(shared_address(octets + lane_index() * kOctets), coarse(lane_index()));
    end_copy_group();
  }

  template <int Cols, int Rows>
  static WARPFUSE_INLINE void finish_staging(int left, int top, HalfPair* nodes) {
    static_assert(Cols * Rows * kCoarsePairs <= kWarpSize);
    const uint32_t node = lane_index() / kCoarsePairs, pair = lane_index() % kCoarsePairs;
    await_copy_groups<0>();
    __syncwarp();
    HalfPair corners[kCorners];
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) corners[corner] = nodes[corner * kPairs + pair];
    __syncwarp();
    if (node < Cols * Rows)
      nodes[node * kPairs + pair] = coarse_at_node(corners, left + node % Cols, top + node / Cols);
    __syncwarp();
  }

 private:
  static constexpr int kFineOctets = kOctets - 1, kCoarsePairs = kCoarseFeatures / 2;

  /// Chunks count the octets of each node in turn, less its coarse one.
  template <int Cols>
  WARPFUSE_INLINE const Octet* fine_chunk(int left, int top, uint32_t chunk) const {
    constexpr int kFine = kShape.fine;
    const uint32_t node = chunk / kFineOctets;
    return reinterpret_cast<const Octet*>(fine(left + node % Cols, top + node / Cols) +
                                          chunk % kFineOctets * kOctet % kFine);
  }
  static WARPFUSE_INLINE uint32_t place_of(uint32_t chunk) { return chunk + chunk / kFineOctets + 1; }

  WARPFUSE_INLINE const uint16_t* of_cell(Grid grid, int corner, int slot) const {
    constexpr Shape kOwn = kShape;
    const int patch = (corner / 2 == 1 ? below_ : own_) + (corner % 2 == 1 ? right_ - own_ : 0);
    return values_ + kOwn.first_latent({grid, patch, slot});
  }
  WARPFUSE_INLINE const uint16_t* coarse(int corner) const { return of_cell(kCoarse, corner, 0); }
  WARPFUSE_INLINE const uint16_t* fine(uint32_t x, uint32_t y) const {
    return of_cell(kFine, y / kBlocksAcross * 2 + x / kBlocksAcross,
                   y % kBlocksAcross * kBlocksAcross + x % kBlocksAcross);
  }

  const uint16_t* values_;
  int own_;
  int right_;
  int below_;
};

/// For a run of blocks. `nodes` start at its first corner, and have `Cols` in a row.
template <int Cols>
WARPFUSE_INLINE void filter(Inputs& inputs, const HalfPair* nodes, const Taps* taps) {
  nodes += lane_column() / 2;
  taps += lane_index();
#pragma unroll
  for (int octet = 0; octet < kOctets; ++octet) {
    const Taps own[] = {taps[2 * octet * kWarpSize], taps[(2 * octet + 1) * kWarpSize]};
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
      const HalfPair* first = nodes + tile * kPairs + octet * kOctet / 2;
      const HalfPair corners[] = {first[0], first[kPairs], first[Cols * kPairs], first[(Cols + 1) * kPairs]};
      inputs.pair[tile][octet][0] = weighted_sum(own[0], corners);
      inputs.pair[tile][octet][1] = weighted_sum(own[1], corners);
    }
  }
}

}  // namespace warpfuse::texture
