// The fused multilayer perceptron. A warp carries its samples through a segment's layers in registers: each
// layer's accumulators, activated and packed to fp16, are the next layer's left operand. Blocks are
// persistent, and load the weights once. What comes before and after the layers is plugged in:
//
//   Source   prefetch<Tiles>(first)           a hint that these samples come next
//            load(fragment, first)            the segment's inputs
//   Output   store(accumulator, first)        the network's outputs, before their activation
//            keep<Layer>(fragment, first)     offered every hidden layer's activations
//   Head     prefetch<Tiles>(first)
//            fetch(given, first)              starts loading what the outputs are compared with
//            deltas(fragment, accumulator, given, first)
//            Under a segment that does not end the network, the head is a Source of deltas instead.
//   Sink     store(fragment, first)           the deltas of the segment's inputs
//
// `first` is the warp's first sample, and may be past the end of the batch. There inputs must be finite and
// deltas zero. Within a tile, a lane's two rows are consecutive samples: see sample_of.
#pragma once

#include "field/cuda/kernels/weight_gradients.cuh"
#include "field/formulas/activation.h"

namespace warpfuse::field {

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

/// Takes gradients back through the activation whose results are in `panel`.
template <Activation Kind, int Tiles, int Cols, int PanelCols>
WARPFUSE_INLINE Fragment<Tiles, Cols> before_activation(const Accumulator<Tiles, Cols>& gradients,
                                                        SharedMatrix<PanelCols> panel) {
  Fragment<Tiles, Cols> result;
  if constexpr (Kind != Activation::kNone) panel.load(result);
  for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
    const float2 d_y = gradients.pair[tile][octet][half];
    HalfPair& pair = result.pair[tile][octet][half];
    if constexpr (Kind == Activation::kNone) {
      pair = pack(d_y.x, d_y.y);
    } else if constexpr (Kind == Activation::kReLU) {
      pair = pack(d_y.x, d_y.y) & positive_mask(pair);
    } else {
      const float2 y = unpack(pair);
      pair = pack(activation_backward<Kind>(y.x, d_y.x), activation_backward<Kind>(y.y, d_y.y));
    }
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

struct TrainingJob {
  const uint16_t* weights;
  int n_samples;
  /// Goes through the batch backwards: the end at which the kernel before stopped is still in L2.
  bool last_first;
  /// Receives `scale` times the segment's weight gradients.
  float* d_weights;
  float scale;
};

/// Forward pass, loss and backward pass for one warp of a block that moves through the batch in step.
///
/// Going forward, warps work alone, and leave each layer's inputs in a panel of shared memory. Going back, a
/// layer's deltas overwrite the panel of its outputs, and the block meets twice for each layer:
///   block_barrier()    the layer above has finished reading that panel;
///   publish_shared()   every warp's deltas are in, so the weight gradient may read them.
/// On Hopper the tensor cores stay busy through both: the product that carries the deltas on runs during the
/// second, and the weight gradient while that product's result is masked and packed.
template <SegmentShape Shape, int Role, class Source, class Head, class Sink>
class SegmentTrainer : Segment<Shape> {
  using Layers = Segment<Shape>;
  using Layers::kEndsNetwork, Layers::kLayers, Layers::kTiles, Layers::kWarpSamples;
  template <int Layer>
  using Inputs = typename Layers::template Inputs<Layer>;
  using Gradients = WeightGradients<Shape, Role>;
  static constexpr int kLast = kLayers - 1;

 public:
  WARPFUSE_INLINE SegmentTrainer(const Source& source, Head& head, const Sink& sink)
      : source_(source), head_(head), sink_(sink) {}

  WARPFUSE_INLINE void run(const TrainingJob& job) {
    constexpr int kBlockSamples = Shape.block_samples();
    const int n_pieces = ceil_div(job.n_samples, kBlockSamples);
    const auto first_of = [&](int piece) {
      return (job.last_first && piece < n_pieces ? n_pieces - 1 - piece : piece) * kBlockSamples + first_row_;
    };
    load(first_of(blockIdx.x));
    finish_copy_to_shared();
    for (int piece = blockIdx.x; piece < n_pieces; piece += gridDim.x) {
      const int first = first_of(piece), next = first_of(piece + gridDim.x);
      source_.template prefetch<kTiles>(next);
      head_.template prefetch<kTiles>(next);

      Inputs<kLayers> deltas = forward(first);
      backward<kLast>(deltas, first);
      load(next);  // while the first layer's gradient is being summed
      gradients_.template finish<0>();
      block_barrier();
    }
    add_to_gradient(gradients_, job.d_weights, job.scale);
  }

 private:
  template <int Layer>
  static WARPFUSE_INLINE SharedMatrix<Shape.cols(Layer)> panel() {
    constexpr int kOffsetBytes = Shape.panel_offset_bytes(Layer);
    return {shared_address(dynamic_shared()) + kOffsetBytes};
  }

  template <int Layer>
  WARPFUSE_INLINE auto my_rows() const {
    return panel<Layer>().moved_to(first_row_);
  }

  WARPFUSE_INLINE void load(int first) {
    source_.load(inputs_, first);
    if constexpr (!kEndsNetwork) head_.load(given_deltas_, first);
  }

  /// Fills the panels, and returns the last layer's deltas.
  WARPFUSE_INLINE Inputs<kLayers> forward(int first) {
    const auto keep = [&]<int Layer>(const auto& activations) { my_rows<Layer + 1>().store(activations); };
    Inputs<kLayers> deltas;
    if constexpr (Shape.follows_hidden_layer) {
      my_rows<0>().store(inputs_);
    } else {
      my_rows<0>().store_singly(inputs_);
    }
    if constexpr (kEndsNetwork) {
      typename Layers::template Sums<kLast> given;
      head_.fetch(given, first);
      Inputs<kLast> hidden = Layers::template forward<kLast>(inputs_, keep);
      head_.deltas(deltas, Layers::template multiply<kLast>(hidden), given, first);
      my_rows<kLayers>().store_singly(deltas);
    } else {
      // The deltas wait in their panel, which frees their registers for the forward pass.
      my_rows<kLayers>().store(given_deltas_);
      Layers::template forward<kLast>(inputs_, keep);
      __syncwarp();
      my_rows<kLayers>().load(deltas);
    }
    return deltas;
  }

  /// `deltas` belong to the outputs of `Layer`, and are in their panel.
  template <int Layer>
  WARPFUSE_INLINE void backward(Inputs<Layer + 1>& deltas, int first) {
    if constexpr (Layer > 0) {
      Inputs<Layer> below = carry_back<Layer>(deltas);
      gradients_.template finish<Layer>();
      block_barrier();
      my_rows<Layer>().store(below);
      backward<Layer - 1>(below, first);
    } else if constexpr (Shape.needs_input_deltas) {
      sink_.store(carry_back<Layer>(deltas), first);
    } else {
      start_gradient<Layer>();
    }
  }

  template <int Layer>
  WARPFUSE_INLINE void start_gradient() {
    publish_shared();
    gradients_.template start<Layer>(panel<Layer + 1>(), panel<Layer>());
  }

  /// The deltas of the layer's inputs. Its weight gradient is started behind their product if that runs
  /// aside, and otherwise before it, when its sums take no registers yet.
  template <int Layer>
  WARPFUSE_INLINE Inputs<Layer> carry_back(Inputs<Layer + 1>& deltas) {
    constexpr Activation kBefore = Shape.activation_before(Layer);
    constexpr int kCols = Shape.cols(Layer);
    constexpr int kPart = columns_at_once(kCols);
    Inputs<Layer> below;
    if constexpr (!kProductsRunAside) start_gradient<Layer>();
#pragma unroll
    for (int first = 0; first < kCols; first += kPart) {
      Accumulator<kTiles, kPart> sums;
      start_product<true>(sums, deltas, Layers::template weights<Layer>().from(0, first));
      if (kProductsRunAside && first == 0) start_gradient<Layer>();
      finish_product<Gradients::template kBatches<Layer>>(sums, deltas);
      below.set_columns(first, before_activation<kBefore>(sums, my_rows<Layer>().from(0, first)));
    }
    return below;
  }

  const Source& source_;
  Head& head_;
  const Sink& sink_;
  const int first_row_ = warp_index() * kWarpSamples;
  Gradients gradients_;
  Inputs<0> inputs_;
  Inputs<kLayers> given_deltas_;
};

template <SegmentShape Shape, class Source, class Head, class Sink>
WARPFUSE_INLINE void train_segment(const TrainingJob& job, const Source& source, Head& head,
                                   const Sink& sink) {
  if constexpr (Shape.training_reads_weights()) {
    start_copy_to_shared(dynamic_shared(), job.weights, Segment<Shape>::kWeightBytes);
  }
  const int role = warp_index() / kTeamWarps % kGradientRoles<Shape>;
  unrolled<0, kGradientRoles<Shape>>([&]<int Role>() {
    if (role == Role) SegmentTrainer<Shape, Role, Source, Head, Sink>(source, head, sink).run(job);
  });
}

}  // namespace warpfuse::field
