// Training a segment in one kernel. Besides a Source, as in mlp.cuh, it takes:
//
//   Head     prefetch<Tiles>(first)
//            fetch(given, first)              starts loading what the outputs are compared with
//            deltas(fragment, accumulator, given, first)
//            loss()                           the lane's share, once all samples are done
//            Under a segment that does not end the network, the head is a Source of deltas instead.
//   Sink     store(fragment, first)           the deltas of the segment's inputs
//
// Past the end of the batch, a head's deltas must be zero.
#pragma once

#include "field/cuda/kernels/backward.cuh"
#include "field/cuda/kernels/weight_gradients.cuh"

namespace warpfuse::field {

/// In place of WeightGradients, when only the deltas are wanted.
struct NoGradients {
  template <int Layer>
  static constexpr int kBatches = 0;
};

/// Forward pass, loss and backward pass for one warp of a block that moves through the batch in step.
///
/// Going forward, warps work alone, and leave each layer's inputs in a panel of shared memory. Going back, a
/// layer's deltas overwrite the panel of its outputs, and the block meets twice for each layer:
///   block_barrier()    the layer above has finished reading that panel;
///   publish_shared()   every warp's deltas are in, so the weight gradient may read them.
/// On Hopper the tensor cores stay busy through both: the product that carries the deltas on runs during the
/// second, and the weight gradient while that product's result is masked and packed.
/// With no gradients to sum, each warp touches only its own rows, and the block never meets.
template <SegmentShape Shape, int Role, class Source, class Head, class Sink>
class SegmentTrainer : Segment<Shape> {
  using Layers = Segment<Shape>;
  using Layers::kEndsNetwork, Layers::kLayers, Layers::kTiles, Layers::kWarpSamples;
  template <int Layer>
  using Inputs = typename Layers::template Inputs<Layer>;
  using Gradients = typename Choice<Shape.sums_gradients, WeightGradients<Shape, Role>, NoGradients>::Type;
  static constexpr int kLast = kLayers - 1;
  static constexpr bool kIsDual = Shape.is_dual;

 public:
  WARPFUSE_INLINE SegmentTrainer(const Source& source, Head& head, const Sink& sink)
      : source_(source), head_(head), sink_(sink) {}

  WARPFUSE_INLINE void run(const SegmentArguments& job) {
    const Pieces<Shape> pieces(job);
    load(pieces.first_of(blockIdx.x));
    finish_copy_to_shared();
    for (int piece = blockIdx.x; piece < pieces.count; piece += gridDim.x) {
      const int first = pieces.first_of(piece), next = pieces.first_of(piece + gridDim.x);
      source_.template prefetch<kTiles>(next);
      head_.template prefetch<kTiles>(next);

      Inputs<kLayers> deltas = forward(first);
      backward<kLast>(deltas, first);
      load(next);  // while the first layer's gradient is being summed
      finish_gradient<0>();
    }
    if constexpr (Shape.sums_gradients) add_results(job, head_, gradients_, bias_gradients_);
  }

  // For a kernel that chooses the pieces, and stores the gradients, by itself.

  /// Afterwards the panels are the caller's, until the next piece.
  WARPFUSE_INLINE void train_piece(int first) {
    load(first);
    Inputs<kLayers> deltas = forward(first);
    backward<kLast>(deltas, first);
    finish_gradient<0>();
  }

  template <int Layer>
  static WARPFUSE_INLINE SharedMatrix<Shape.cols(Layer)> panel() {
    constexpr int kOffsetBytes = Shape.panel_offset_bytes(Layer);
    return {shared_address(dynamic_shared()) + kOffsetBytes};
  }

  /// Writes the block's own sums, which are the same in every run. It overwrites shared memory.
  WARPFUSE_INLINE void store_gradients(float* d_weights, float* d_biases) {
    store_gradient(gradients_, d_weights);
    bias_gradients_.for_each_sum([&](int bias, float sum) { d_biases[bias] = sum; });
  }

 private:
  template <int Layer>
  WARPFUSE_INLINE auto my_rows() const {
    return panel<Layer>().moved_to(first_row_);
  }

  /// Of what tells the slopes of a layer's inputs.
  template <int Layer>
  WARPFUSE_INLINE auto my_slopes() const {
    if constexpr (Shape.keeps_slopes() && Layer > 0) {
      constexpr int kOffsetBytes = Shape.slope_offset_bytes(Layer);
      return SharedMatrix<Shape.width>{shared_address(dynamic_shared()) + kOffsetBytes}.moved_to(first_row_);
    } else {
      return my_rows<Layer>();
    }
  }

  /// The same rows once they hold deltas. The tangent of a weight's gradient pairs the value of each factor
  /// with the tangent of the other, so Duals go in upside down.
  template <int Layer>
  WARPFUSE_INLINE auto my_deltas() const {
    return SharedMatrix<Shape.cols(Layer), kIsDual>{my_rows<Layer>().address};
  }

  WARPFUSE_INLINE void load(int first) {
    source_.load(inputs_, first);
    if constexpr (!kEndsNetwork) head_.load(given_deltas_, first);
  }

  /// Fills the panels, and returns the last layer's deltas.
  WARPFUSE_INLINE Inputs<kLayers> forward(int first) {
    const auto keep = [&]<int Layer>(const auto& activations) { my_rows<Layer + 1>().store(activations); };
    const auto see = [&]<int Layer>(int col, const auto& sums) {
      if constexpr (Shape.keeps_slopes())
        my_slopes<Layer + 1>().from(0, col).store(slopes_of<Shape.activation, kIsDual>(sums));
    };
    Inputs<kLayers> deltas;
    if constexpr (Shape.follows_hidden_layer) {
      my_rows<0>().store(inputs_);
    } else {
      my_rows<0>().store_singly(inputs_);
    }
    if constexpr (kEndsNetwork) {
      typename Layers::template Sums<kLast> given;
      head_.fetch(given, first);
      Inputs<kLast> hidden = Layers::template forward<kLast>(inputs_, see, keep);
      head_.deltas(deltas, Layers::template multiply<kLast>(hidden), given, first);
      my_deltas<kLayers>().store_singly(deltas);
    } else {
      // The deltas wait in their panel, which frees their registers for the forward pass.
      my_deltas<kLayers>().store(given_deltas_);
      [[maybe_unused]] Inputs<kLast> hidden = Layers::template forward<kLast>(inputs_, see, keep);
      __syncwarp();
      if constexpr (Shape.keeps_slopes()) {
        Layers::template multiply_in_parts<kLast>(
            hidden, [&]<int Cols>(int col, const Accumulator<kTiles, Cols>& sums) {
              Fragment<kTiles, Cols> given;
              my_deltas<kLayers>().from(0, col).load(given);
              const auto back = [](auto sum, auto d_y) {
                return d_y * activation_slope<Shape.activation, Fast>(sum);
              };
              deltas.set_columns(col, mapped<kIsDual>(back, sums, given));
            });
        __syncwarp();
        my_deltas<kLayers>().store(deltas);
      } else {
        my_deltas<kLayers>().load(deltas);
      }
    }
    return deltas;
  }

  /// `deltas` belong to the outputs of `Layer`, and are in their panel.
  template <int Layer>
  WARPFUSE_INLINE void backward(Inputs<Layer + 1>& deltas, int first) {
    if constexpr (Shape.has_biases && Shape.sums_gradients)
      bias_gradients_.template add<Layer>(my_rows<Layer + 1>());
    if constexpr (Layer > 0) {
      Inputs<Layer> below = carry_back<Layer>(deltas);
      finish_gradient<Layer>();
      if constexpr (Shape.sums_gradients) my_deltas<Layer>().store(below);
      backward<Layer - 1>(below, first);
    } else if constexpr (Shape.needs_input_deltas) {
      sink_.store(carry_back<Layer>(deltas), first);
    } else {
      start_gradient<Layer>();
    }
  }

  template <int Layer>
  WARPFUSE_INLINE void start_gradient() {
    if constexpr (Shape.sums_gradients) {
      publish_shared();
      gradients_.template start<Layer>(panel<Layer + 1>(), panel<Layer>());
    } else {
      __syncwarp();
    }
  }

  template <int Layer>
  WARPFUSE_INLINE void finish_gradient() {
    if constexpr (Shape.sums_gradients) {
      gradients_.template finish<Layer>();
      block_barrier();
    } else {
      __syncwarp();
    }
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
      const auto part = before_activation<kBefore, kIsDual>(sums, [&] {
        Fragment<kTiles, kPart> kept;
        my_slopes<Layer>().from(0, first).load(kept);
        return kept;
      });
      below.set_columns(first, unless_linear<Shape>(part, sums, first));
    }
    return below;
  }

  const Source& source_;
  Head& head_;
  const Sink& sink_;
  const int first_row_ = warp_index() * kWarpSamples;
  Gradients gradients_;
  BiasGradients<Shape> bias_gradients_;
  Inputs<0> inputs_;
  Inputs<kLayers> given_deltas_;
};

template <SegmentShape Shape, class Source, class Head, class Sink>
WARPFUSE_INLINE void train_segment(const SegmentArguments& job, const Source& source, Head& head,
                                   const Sink& sink) {
  if constexpr (Shape.training_reads_params()) Segment<Shape>::start_loading(job);
  constexpr int kRoles = Shape.sums_gradients ? kGradientRoles<Shape> : 1;
  const int role = warp_index() / kTeamWarps % kRoles;
  unrolled<0, kRoles>([&]<int Role>() {
    if (role == Role) SegmentTrainer<Shape, Role, Source, Head, Sink>(source, head, sink).run(job);
  });
}

}  // namespace warpfuse::field
