// The fused multilayer perceptron. A warp carries its samples through a segment's layers in registers: each
// layer's accumulators, activated and packed to fp16, are the next layer's left operand. Blocks are
// persistent, and load the weights once. What comes before and after the layers is plugged in:
//
//   Source   prefetch<Tiles>(first)           a hint that these samples come next
//            load(fragment, first)            the segment's inputs
//   Output   store(accumulator, first)        the network's outputs, before their activation
//            keep<Layer>(fragment, first)     offered every hidden layer's activations
//
// `first` is the warp's first sample, and may be past the end of the batch. There inputs must be finite.
// Within a tile, a lane's two rows are consecutive samples: see sample_of.
#pragma once

#include "field/cuda/kernels/segment_shape.h"
#include "field/formulas/activation.h"
#include "linalg/cuda/product.cuh"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

using namespace linalg;

WARPFUSE_INLINE int sample_of(int first, int tile, int half) {
  return first + 16 * tile + 2 * lane_row() + half;
}

/// For a caller's matrix, whose rows are most likely contiguous.
template <int Tiles, int Cols>
WARPFUSE_INLINE void prefetch_rows(const MatrixView<const float>& matrix, int first) {
  constexpr int kLineFloats = 32;
  const int sample = min(first + lane_index() * Tiles / 2, static_cast<int>(matrix.rows()) - 1);
#pragma unroll
  for (int col = 0; col < Cols; col += kLineFloats) prefetch_to_l2(&matrix(sample, col));
}

template <Activation Kind, int Tiles, int Cols>
WARPFUSE_INLINE Fragment<Tiles, Cols> activated(const Accumulator<Tiles, Cols>& sums) {
  Fragment<Tiles, Cols> result;
  for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
    const float2 x = sums.pair[tile][octet][half];
    result.pair[tile][octet][half] =
        Kind == Activation::kReLU ? pack_rectified(x.x, x.y) : pack(activate<Kind>(x.x), activate<Kind>(x.y));
  });
  return result;
}

/// What inference and training have in common: the weights, at the start of shared memory, and the forward
/// pass.
template <SegmentShape Shape>
struct Segment {
  static constexpr int kLayers = Shape.n_layers;
  static constexpr int kTiles = Shape.tiles;
  static constexpr int kWarpSamples = Shape.warp_samples();
  static constexpr int kWeightBytes = Shape.weight_bytes();
  static constexpr bool kEndsNetwork = Shape.ends_network();

  template <int Layer>
  using Inputs = Fragment<kTiles, Shape.cols(Layer)>;
  template <int Layer>
  using Sums = Accumulator<kTiles, Shape.live_rows(Layer)>;

  template <int Layer>
  static WARPFUSE_INLINE SharedMatrix<Shape.cols(Layer)> weights() {
    constexpr int kOffsetBytes = 2 * Shape.weights_before(Layer);
    return {shared_address(dynamic_shared()) + kOffsetBytes};
  }

  template <int Layer>
  static WARPFUSE_INLINE Sums<Layer> multiply(Inputs<Layer>& inputs) {
    Sums<Layer> sums;
    start_product<false>(sums, inputs, weights<Layer>());
    finish_product(sums, inputs);
    return sums;
  }

  template <int Layer>
  static WARPFUSE_INLINE Inputs<Layer + 1> hidden_layer(Inputs<Layer>& inputs) {
    constexpr int kRows = Shape.rows(Layer);
    constexpr int kPart = columns_at_once(kRows);
    Inputs<Layer + 1> outputs;
#pragma unroll
    for (int first = 0; first < kRows; first += kPart) {
      Accumulator<kTiles, kPart> sums;
      start_product<false>(sums, inputs, weights<Layer>().from(first));
      finish_product(sums, inputs);
      outputs.set_columns(first, activated<Shape.activation>(sums));
    }
    return outputs;
  }

  /// The inputs of layer `End`. Each layer's results pass through `keep.template operator()<Layer>` on the
  /// way.
  template <int End, int Layer = 0, class Keep>
  static WARPFUSE_INLINE Inputs<End> forward(Inputs<Layer>& inputs, Keep&& keep) {
    if constexpr (Layer == End) {
      return inputs;
    } else {
      Inputs<Layer + 1> next = hidden_layer<Layer>(inputs);
      keep.template operator()<Layer>(next);
      return forward<End, Layer + 1>(next, keep);
    }
  }
};

/// Once the weights are in, the block's teams never meet again, so one's arithmetic hides behind another's
/// products. Consecutive pieces of the batch go to different blocks, so that a small batch still reaches
/// every SM.
template <SegmentShape Shape, class Source, class Output>
WARPFUSE_INLINE void infer_segment(const uint16_t* weights, int n_samples, const Source& source,
                                   const Output& output) {
  using Layers = Segment<Shape>;
  constexpr int kLast = Layers::kLayers - 1;
  constexpr int kTeamSamples = kTeamWarps * Layers::kWarpSamples;
  const int offset_in_team = warp_index() % kTeamWarps * Layers::kWarpSamples;
  const int stride = gridDim.x * (Shape.warps * Layers::kWarpSamples);
  int team_first = (warp_index() / kTeamWarps * gridDim.x + blockIdx.x) * kTeamSamples;

  source.template prefetch<Layers::kTiles>(team_first + offset_in_team);
  start_copy_to_shared(dynamic_shared(), weights, Layers::kWeightBytes);
  finish_copy_to_shared();

  for (; team_first < n_samples; team_first += stride) {
    const int first = team_first + offset_in_team;
    typename Layers::template Inputs<0> inputs;
    source.load(inputs, first);
    source.template prefetch<Layers::kTiles>(first + stride);
    const auto keep = [&]<int Layer>(const auto& activations) {
      output.template keep<Layer>(activations, first);
    };
    if constexpr (Layers::kEndsNetwork) {
      auto hidden = Layers::template forward<kLast>(inputs, keep);
      output.store(Layers::template multiply<kLast>(hidden), first);
    } else {
      Layers::template forward<kLast + 1>(inputs, keep);
    }
  }
}

}  // namespace warpfuse::field
