// Training a network so small that one warp holds all of its activations and gradients in registers. Source,
// Head and Sink are as in mlp_training.cuh.
//
// Such a network does few products for each activation, so passing them through shared memory would be most
// of its cost. Here shared memory holds only the weights, and the block meets only to add up its results.
#pragma once

#include "field/cuda/kernels/backward.cuh"

namespace warpfuse::field {

/// One warp's sums of inputs^T * deltas for every layer. The products run over samples, so both factors are
/// transposed in registers.
template <SegmentShape Shape>
class SoloGradients {
 public:
  template <int Layer, int Tiles, int Rows, int Cols>
  WARPFUSE_INLINE void add(const Fragment<Tiles, Rows>& deltas, const Fragment<Tiles, Cols>& inputs,
                           BiasGradients<Shape>& biases) {
    constexpr int kLiveRows = Shape.live_rows(Layer), kFirstRegister = Shape.solo_registers_before(Layer);
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      // The tangent of a weight's gradient pairs the value of each factor with the tangent of the other.
      Fragment<1, Rows> right = {};
      for_each_pair<1, kLiveRows>([&](int, int octet, int half) {
        right.pair[0][octet][half ^ Shape.is_dual] = transposed_core(deltas.pair[tile][octet][half]);
      });
#pragma unroll
      for (int col = 0; col < Cols; col += 16) {
        const HalfPair* block = inputs.block(tile, col);
        const HalfPair left[] = {transposed_core(block[0]), transposed_core(block[2]),
                                 transposed_core(block[1]), transposed_core(block[3])};
#pragma unroll
        for (int row = 0; row < kLiveRows; row += 8)
          mma(sums_ + kFirstRegister + (col / 16 * kLiveRows + row) / 2, left, right.block(0, row));
      }
      if constexpr (Shape.has_biases) {
#pragma unroll
        for (int row = 0; row < Rows; row += 16) {
          const HalfPair* block = right.block(0, row);
          biases.template add<Layer>(row, {block[0], block[2], block[1], block[3]});
        }
      }
    }
  }

  /// Adds `scale` times the block's sums to the segment's gradient. The warps meet in shared memory, a few
  /// accumulators at a time, and each then adds up some of those.
  friend WARPFUSE_INLINE void add_to_gradient(const SoloGradients& gradients, float* d_weights, float scale) {
    using Sums = Packed<float, 4>;
    constexpr int kAtOnce = kSoloStagingBytes / (kWarpSize * sizeof(Sums)), kWarps = Shape.warps;
    auto* staged = reinterpret_cast<Sums(*)[kAtOnce][kWarpSize]>(dynamic_shared());
#pragma unroll
    for (int first = 0; first < kAccumulators; first += kAtOnce) {
      const int count = min(kAtOnce, kAccumulators - first);
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const float* mine = gradients.sums_ + 4 * (first + i);
        staged[warp_index()][i][lane_index()] = {mine[0], mine[1], mine[2], mine[3]};
      }
      block_barrier();
#pragma unroll 1
      for (int i = warp_index(); i < count; i += kWarps) {
        float total[4] = {};
#pragma unroll
        for (int warp = 0; warp < kWarps; ++warp) {
          const Sums sums = staged[warp][i][lane_index()];
#pragma unroll
          for (int k = 0; k < 4; ++k) total[k] += scale * sums.value[k];
        }
        add_accumulator(first + i, total, d_weights);
      }
      block_barrier();
    }
  }

 private:
  /// Each is 16 inputs by 8 outputs.
  static constexpr int kAccumulators = Shape.solo_registers_before(Shape.n_layers) / 4;

  static WARPFUSE_INLINE void add_accumulator(int index, const float (&values)[4], float* d_weights) {
    int corner = 0, cols = 0;
    unrolled<0, Shape.n_layers>([&]<int Layer>() {
      constexpr int kFirst = Shape.solo_registers_before(Layer) / 4, kDown = Shape.live_rows(Layer) / 8;
      constexpr int kCols = Shape.cols(Layer), kFirstWeight = Shape.weights_before(Layer);
      if (index < kFirst) return;
      corner = kFirstWeight + (index - kFirst) % kDown * 8 * kCols + (index - kFirst) / kDown * 16;
      cols = kCols;
    });
    const auto add = [&](int weight, float sum) {
      constexpr SegmentShape kShape = Shape;
      if constexpr (Shape.neurons != Shape.width) weight = kShape.unpadded_weight(weight);
      if (weight >= 0) add_to_global(d_weights + weight, {sum});
    };
    for_each_place<1, 8>(values, [&](int col, int row, float2 sums) {
      add(corner + row * cols + col, sums.x);
      add(corner + (row + 1) * cols + col, sums.y);
    });
  }

  float sums_[4 * kAccumulators] = {};
};

template <SegmentShape Shape, class Source, class Head, class Sink>
class SoloTrainer : Segment<Shape> {
  using Layers = Segment<Shape>;
  using Layers::kLayers, Layers::kTiles;
  template <int Layer>
  using Inputs = typename Layers::template Inputs<Layer>;
  using Targets = typename Layers::template Sums<kLayers - 1>;
  static constexpr bool kIsDual = Shape.is_dual;
  static_assert(Layers::kEndsNetwork && kTeamWarps == 1);

 public:
  WARPFUSE_INLINE SoloTrainer(const Source& source, Head& head, const Sink& sink)
      : source_(source), head_(head), sink_(sink) {}

  WARPFUSE_INLINE void run(const SegmentArguments& job) {
    const Pieces<Shape> pieces(job);
    Layers::start_loading(job);
    source_.template prefetch<kTiles>(pieces.first_of(blockIdx.x));
    finish_copy_to_shared();
    for (int piece = blockIdx.x; piece < pieces.count; piece += gridDim.x) {
      const int first = pieces.first_of(piece), next = pieces.first_of(piece + gridDim.x);
      Inputs<0> inputs;
      Targets given;
      head_.fetch(given, first);
      source_.load(inputs, first);
      source_.template prefetch<kTiles>(next);
      head_.template prefetch<kTiles>(next);

      Inputs<1> deltas = there_and_back<0>(inputs, given, first);
      if constexpr (Shape.needs_input_deltas) sink_.store(carry_back<0>(deltas, inputs), first);
    }
    block_barrier();
    add_results(job, head_, gradients_, bias_gradients_);
  }

 private:
  /// Adds the gradients of the layers from `Layer` up, and returns the deltas of its outputs.
  template <int Layer>
  WARPFUSE_INLINE Inputs<Layer + 1> there_and_back(Inputs<Layer>& inputs, const Targets& given, int first) {
    Inputs<Layer + 1> deltas;
    if constexpr (Layer + 1 == kLayers) {
      head_.deltas(deltas, Layers::template multiply<Layer>(inputs), given, first);
    } else {
      Inputs<Layer + 1> outputs, slopes;
      Layers::template multiply_in_parts<Layer>(inputs, [&](int col, const auto& sums) {
        outputs.set_columns(col, activated<Shape.activation, kIsDual>(sums));
        if constexpr (Shape.keeps_slopes())
          slopes.set_columns(col, slopes_of<Shape.activation, kIsDual>(sums));
      });
      Inputs<Layer + 2> above = there_and_back<Layer + 1>(outputs, given, first);
      deltas = carry_back<Layer + 1>(above, Shape.keeps_slopes() ? slopes : outputs);
    }
    gradients_.template add<Layer>(deltas, inputs, bias_gradients_);
    return deltas;
  }

  /// The deltas of the layer's inputs, whose slopes `kept` tells.
  template <int Layer>
  static WARPFUSE_INLINE Inputs<Layer> carry_back(Inputs<Layer + 1>& deltas, const Inputs<Layer>& kept) {
    constexpr int kCols = Shape.cols(Layer), kPart = columns_at_once(kCols);
    Inputs<Layer> below;
#pragma unroll
    for (int col = 0; col < kCols; col += kPart) {
      Accumulator<kTiles, kPart> sums;
      start_product<true>(sums, deltas, Layers::template weights<Layer>().from(0, col));
      below.set_columns(col, before_activation<Shape.activation_before(Layer), kIsDual>(
                                 sums, [&] { return kept.template columns<kPart>(col); }));
    }
    return below;
  }

  const Source& source_;
  Head& head_;
  const Sink& sink_;
  SoloGradients<Shape> gradients_;
  BiasGradients<Shape> bias_gradients_;
};

template <SegmentShape Shape, class Source, class Head, class Sink>
WARPFUSE_INLINE void train_segment(const SegmentArguments& job, const Source& source, Head& head,
                                   const Sink& sink) {
  SoloTrainer<Shape, Source, Head, Sink>(source, head, sink).run(job);
}

}  // namespace warpfuse::field
