// The fused multilayer perceptron. A warp carries its samples through a segment's layers in registers: each
// layer's accumulators, activated and packed to 16 bits, are the next layer's left operand. Blocks are
// persistent, and load the weights once. What comes before and after the layers is plugged in:
//
//   Source   prefetch<Tiles>(first)           a hint that these samples come next
//            load(fragment, first)            the segment's inputs
//   Output   store(accumulator, first)        the network's outputs, before their activation
//            keep<Layer>(fragment, first)     offered every hidden layer's activations
//
// `first` is the warp's first sample, and may be past the end of the batch. There inputs must be finite.
#pragma once

#include "field/cuda/kernels/arguments.h"
#include "field/cuda/kernels/fast_math.cuh"
#include "field/cuda/kernels/samples.cuh"
#include "field/cuda/kernels/segment_shape.h"
#include "linalg/cuda/product.cuh"

namespace warpfuse::field {

/// Makes each pair of sums a HalfPair by `function(first, second)`.
template <int Tiles, int Cols, class Function>
WARPFUSE_INLINE Fragment<Tiles, Cols> packed(const Accumulator<Tiles, Cols>& sums, Function&& function) {
  Fragment<Tiles, Cols> result;
  for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
    const float2 x = sums.pair[tile][octet][half];
    result.pair[tile][octet][half] = function(x.x, x.y);
  });
  return result;
}

/// Packs `function` of the numbers that `sums` and `others` have in each place. If `IsDual`, a lane's two
/// rows are the two halves of its numbers.
template <bool IsDual, int Tiles, int Cols, class Function, class... Others>
WARPFUSE_INLINE Fragment<Tiles, Cols> mapped(Function&& function, const Accumulator<Tiles, Cols>& sums,
                                             const Others&... others) {
  Fragment<Tiles, Cols> result;
  for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
    const auto in_column = [&](float float2::*column) {
      const auto number = [&](const auto& matrix) {
        if constexpr (IsDual) {
          return Dual<float>{matrix.values(tile, octet, 0).*column, matrix.values(tile, octet, 1).*column};
        } else {
          return matrix.values(tile, octet, half).*column;
        }
      };
      const auto y = function(number(sums), number(others)...);
      return half == 0 ? plain(y) : highest_order(y);
    };
    result.pair[tile][octet][half] = pack_saturated(in_column(&float2::x), in_column(&float2::y));
  });
  return result;
}

template <Activation Kind, bool IsDual, int Tiles, int Cols>
WARPFUSE_INLINE Fragment<Tiles, Cols> activated(const Accumulator<Tiles, Cols>& sums) {
  if constexpr (Kind == Activation::kReLU && !IsDual) {
    return packed(sums, pack_rectified);
  } else if constexpr (Kind == Activation::kLeakyReLU && !IsDual) {
    return packed(sums,
                  [](float x, float y) { return scale_unless_positive(pack(x, y), kLeak, pack(x, y)); });
  } else {
    return mapped<IsDual>([](auto x) { return activate<Kind, Fast>(x); }, sums);
  }
}

/// Puts plain `sums`, which are of the neurons from `first` on, in the places of the linear ones.
template <SegmentShape Shape, int Tiles, int Cols>
WARPFUSE_INLINE Fragment<Tiles, Cols> unless_linear(Fragment<Tiles, Cols> results,
                                                    const Accumulator<Tiles, Cols>& sums, int first) {
  if constexpr (Shape.linear_neurons > 0) {
    for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
      const float2 x = sums.pair[tile][octet][half];
      if (first + 8 * octet >= Shape.width - Shape.linear_neurons)
        results.pair[tile][octet][half] = pack_saturated(x.x, x.y);
    });
  }
  return results;
}

/// What inference and training have in common: the parameters, at the start of shared memory, and the forward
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

  /// finish_copy_to_shared() completes it.
  static WARPFUSE_INLINE void start_loading(const SegmentArguments& arguments) {
    start_copy_to_shared(dynamic_shared(), arguments.weights, kWeightBytes);
    if constexpr (Shape.has_biases) {
      constexpr SegmentShape kShape = Shape;
      for (int i = threadIdx.x; i < kShape.biases_before(kLayers); i += blockDim.x) {
        biases()[i] = kShape.unpadded_bias(i) < 0 ? 0 : arguments.biases[kShape.unpadded_bias(i)];
      }
    }
  }

  /// The sums of `Rows` of a layer's neurons, from `first` on.
  template <int Layer, int Rows = Shape.live_rows(Layer)>
  static WARPFUSE_INLINE Accumulator<kTiles, Rows> multiply(Inputs<Layer>& inputs, int first = 0) {
    Accumulator<kTiles, Rows> sums;
    start_product<false>(sums, inputs, weights<Layer>().from(first));
    finish_product(sums, inputs);
    if constexpr (Shape.has_biases) {
      constexpr int kFirstBias = Shape.biases_before(Layer);
      const auto* mine = reinterpret_cast<const float2*>(biases() + kFirstBias + first + lane_column());
      for_each_pair<kTiles, Rows>([&](int tile, int octet, int half) {
        if (Shape.is_dual && half == 1) return;
        sums.pair[tile][octet][half].x += mine[4 * octet].x;
        sums.pair[tile][octet][half].y += mine[4 * octet].y;
      });
    }
    return sums;
  }

  /// Calls `visit(first, sums)` for as many of a layer's neurons at a time as suits the tensor cores.
  template <int Layer, class Visit>
  static WARPFUSE_INLINE void multiply_in_parts(Inputs<Layer>& inputs, Visit&& visit) {
    constexpr int kRows = Shape.rows(Layer);
    constexpr int kPart = columns_at_once(kRows);
#pragma unroll
    for (int first = 0; first < kRows; first += kPart) visit(first, multiply<Layer, kPart>(inputs, first));
  }

  /// The inputs of layer `End`. On the way, each layer's sums pass in parts through
  /// `see.template operator()<Layer>(first, sums)`, and its results through `keep.template
  /// operator()<Layer>`.
  template <int End, int Layer = 0, class See, class Keep>
  static WARPFUSE_INLINE Inputs<End> forward(Inputs<Layer>& inputs, See&& see, Keep&& keep) {
    if constexpr (Layer == End) {
      return inputs;
    } else {
      Inputs<Layer + 1> next;
      multiply_in_parts<Layer>(inputs, [&](int first, const auto& sums) {
        see.template operator()<Layer>(first, sums);
        next.set_columns(first,
                         unless_linear<Shape>(activated<Shape.activation, Shape.is_dual>(sums), sums, first));
      });
      keep.template operator()<Layer>(next);
      return forward<End, Layer + 1>(next, see, keep);
    }
  }

 private:
  static WARPFUSE_INLINE float* biases() { return reinterpret_cast<float*>(dynamic_shared() + kWeightBytes); }
};

/// Once the weights are in, the block's teams never meet again, so one's arithmetic hides behind another's
/// products. Consecutive pieces of the batch go to different blocks, so that a small batch still reaches
/// every SM.
template <SegmentShape Shape, class Source, class Output>
WARPFUSE_INLINE void infer_segment(const SegmentArguments& arguments, const Source& source,
                                   const Output& output) {
  using Layers = Segment<Shape>;
  constexpr int kLast = Layers::kLayers - 1;
  constexpr int kTeamSamples = kTeamWarps * Layers::kWarpSamples;
  const int offset_in_team = warp_index() % kTeamWarps * Layers::kWarpSamples;
  // A block may be launched with fewer warps than the shape has.
  const int stride = gridDim.x * (blockDim.x / kWarpSize * Layers::kWarpSamples);
  int team_first = (warp_index() / kTeamWarps * gridDim.x + blockIdx.x) * kTeamSamples;

  source.template prefetch<Layers::kTiles>(team_first + offset_in_team);
  Layers::start_loading(arguments);
  finish_copy_to_shared();

  for (; team_first < arguments.n_samples; team_first += stride) {
    const int first = team_first + offset_in_team;
    typename Layers::template Inputs<0> inputs;
    source.load(inputs, first);
    source.template prefetch<Layers::kTiles>(first + stride);
    const auto ignore = [&]<int Layer>(int, const auto&) {};
    const auto keep = [&]<int Layer>(const auto& activations) {
      output.template keep<Layer>(activations, first);
    };
    if constexpr (Layers::kEndsNetwork) {
      auto hidden = Layers::template forward<kLast>(inputs, ignore, keep);
      output.store(Layers::template multiply<kLast>(hidden), first);
    } else {
      Layers::template forward<kLast + 1>(inputs, ignore, keep);
    }
  }
}

}  // namespace warpfuse::field
