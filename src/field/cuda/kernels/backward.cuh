// What the two ways of training a segment have in common.
#pragma once

#include "field/cuda/kernels/bias_gradients.cuh"
#include "field/cuda/kernels/mlp.cuh"

namespace warpfuse::field {

/// The batch, in pieces that a block takes at once.
template <SegmentShape Shape>
struct Pieces {
  static constexpr int kBlockSamples = Shape.block_samples(), kWarpSamples = Shape.warp_samples();

  const int count;
  /// Going through the batch backwards starts at the end that the kernel before left in L2.
  const bool last_first;
  const int first_row = warp_index() * kWarpSamples;

  WARPFUSE_INLINE explicit Pieces(const SegmentArguments& job)
      : count(ceil_div(job.n_samples, kBlockSamples)), last_first(job.last_first) {}

  /// This warp's first sample.
  WARPFUSE_INLINE int first_of(int piece) const {
    return (last_first && piece < count ? count - 1 - piece : piece) * kBlockSamples + first_row;
  }
};

template <Activation Kind, bool IsDual, int Tiles, int Cols>
WARPFUSE_INLINE Fragment<Tiles, Cols> slopes_of(const Accumulator<Tiles, Cols>& sums) {
  return mapped<IsDual>([](auto sum) { return activation_slope<Kind, Fast>(sum); }, sums);
}

/// Takes gradients back through an activation. `fetch()` gives its results or, if they do not tell, its
/// slopes.
template <Activation Kind, bool IsDual, int Tiles, int Cols, class Fetch>
WARPFUSE_INLINE Fragment<Tiles, Cols> before_activation(const Accumulator<Tiles, Cols>& gradients,
                                                        Fetch&& fetch) {
  Fragment<Tiles, Cols> result = packed(gradients, pack_saturated);
  if constexpr (Kind != Activation::kNone) {
    const Fragment<Tiles, Cols> kept = fetch();
    if constexpr (Kind == Activation::kReLU || Kind == Activation::kLeakyReLU) {
      for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
        const HalfPair y = kept.pair[tile][octet][IsDual ? 0 : half];
        HalfPair& pair = result.pair[tile][octet][half];
        pair = Kind == Activation::kReLU ? pair & positive_mask(y) : scale_unless_positive(pair, kLeak, y);
      });
    } else if constexpr (result_gives_slope(Kind)) {
      result = mapped<IsDual>([](auto d_y, auto y) { return activation_backward<Kind, Fast>(y, d_y); },
                              gradients, kept);
    } else {
      result = mapped<IsDual>([](auto d_y, auto slope) { return d_y * slope; }, gradients, kept);
    }
  }
  return result;
}

/// Adds the block's loss and gradients to the job's. It overwrites shared memory, which no warp may still
/// need.
template <SegmentShape Shape, class Head, class Gradients>
WARPFUSE_INLINE void add_results(const SegmentArguments& job, const Head& head, const Gradients& gradients,
                                 BiasGradients<Shape>& bias_gradients) {
  const GradientSums sums = job.head.sums.of_part(blockIdx.x);
  const float unit = job.head.unit.value() * (Shape.is_dual ? job.head.tangent_unit.value() : 1);
  if constexpr (Shape.ends_network()) {
    if (sums.loss != nullptr) {
      const float loss = block_sum(head.loss() * unit, reinterpret_cast<float*>(dynamic_shared()));
      if (threadIdx.x == 0) add_to_global(sums.loss, {loss});
      block_barrier();
    }
  }
  if constexpr (Shape.has_biases) bias_gradients.add_to(sums.biases, unit);
  add_to_gradient(gradients, sums.weights, unit);
}

}  // namespace warpfuse::field
