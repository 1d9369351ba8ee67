// The gradients of a segment's biases: each warp sums its own samples' deltas, on tensor cores.
//
// The neurons of all layers are numbered in groups of 16. A group's deltas, transposed, meet a matrix that is
// zero but for one column of ones, so that eight groups share the four registers of one accumulator.
#pragma once

#include "field/cuda/kernels/segment_shape.h"
#include "linalg/cuda/fragment.cuh"
#include "linalg/cuda/mma.cuh"

namespace warpfuse::field {

using namespace linalg;

template <SegmentShape Shape>
class BiasGradients {
  static constexpr int kBiases = Shape.biases_before(Shape.n_layers);
  static constexpr int kWarps = Shape.warps;

 public:
  /// One tile's deltas of 16 neurons from `first` on, as a left operand with a row for each neuron.
  template <int Layer>
  WARPFUSE_INLINE void add(int first, const HalfPair (&transposed)[4]) {
    constexpr int kFirstGroup = Shape.biases_before(Layer) / 16;
    const int group = kFirstGroup + first / 16;
    const HalfPair ones = lane_row() == group % 8 ? kPairOfOnes : 0;
    const HalfPair column[] = {ones, Shape.is_dual ? 0 : ones};  // tangents are in the upper rows
    mma(sums_.from(group / 8, 0), transposed, column);
  }

  /// `deltas` are the warp's own rows of a panel.
  template <int Layer, int Rows>
  WARPFUSE_INLINE void add(SharedMatrix<Rows> deltas) {
    constexpr int kTiles = Shape.tiles;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kTiles * Rows / 16; ++i) {
      HalfPair transposed[4];
      deltas.from(i % kTiles * 16, i / kTiles * 16)
          .template load_block<CoreOrder::kAcrossFirst, true>(transposed);
      add<Layer>(i / kTiles * 16, transposed);
    }
    scheduling_fence();  // nothing waits for these sums, so ptxas would put them off and hold their operands
  }

  /// Adds `unit` times the block's sums to `d_biases`. It overwrites shared memory.
  WARPFUSE_INLINE void add_to(float* d_biases, float unit) {
    for_each_sum([&](int bias, float sum) { add_to_global(d_biases + bias, {unit * sum}); });
  }

  /// Some thread calls `visit(bias, sum)` for each of the model's own biases. It overwrites shared memory.
  template <class Visit>
  WARPFUSE_INLINE void for_each_sum(Visit&& visit) {
    constexpr SegmentShape kShape = Shape;
    auto* of_warps = reinterpret_cast<float(*)[kBiases]>(dynamic_shared());
    float* mine = of_warps[warp_index()];
    for_each_place<kAccumulators, 8>(sums_.from(0, 0), [&](int row, int col, float2 sums) {
      const int bias = (row / 16 * 8 + col) * 16 + row % 16;
      if (bias < kBiases) mine[bias] = sums.x;
      if (bias + 16 < kBiases) mine[bias + 16] = sums.y;
    });
    block_barrier();
    for (int bias = threadIdx.x; bias < kBiases; bias += kWarps * kWarpSize) {
      float sum = 0;
#pragma unroll
      for (int warp = 0; warp < kWarps; ++warp) sum += of_warps[warp][bias];
      if (kShape.unpadded_bias(bias) >= 0) visit(kShape.unpadded_bias(bias), sum);
    }
    block_barrier();
  }

 private:
  static constexpr int kAccumulators = ceil_div(kBiases, 8 * 16);

  Accumulator<kAccumulators, 8> sums_ = {};
};

}  // namespace warpfuse::field
