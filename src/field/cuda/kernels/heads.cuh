// What follows a segment: the Outputs of inference and the Heads of training.
#pragma once

#include "field/cuda/kernels/mlp.cuh"
#include "field/cuda/kernels/stored.cuh"
#include "field/formulas/loss.h"

namespace warpfuse::field {

/// Calls `visit(is_real, element, value...)` for each value that a lane holds of the network's outputs, with
/// the matching element of `matrix` and of each accumulator. Padding, and samples past the batch's end, are
/// not real.
template <int Outputs, int Tiles, class T, class Visit, class... Accumulators>
WARPFUSE_INLINE void for_each_output(const MatrixView<T>& matrix, int first, Visit&& visit,
                                     Accumulators&... sums) {
  const int first_sample = sample_of(first, 0, 0), rows_left = static_cast<int>(matrix.rows()) - first_sample;
  T* const corner = opaque(&matrix(first_sample, lane_column()));
  for_each_pair<Tiles, round_up(Outputs, 8)>([&](int tile, int octet, int half) {
    const int row = 16 * tile + half, col = 8 * octet;
    const auto is_real = [&](int c) {
      return row < rows_left && (c + 6 < Outputs || c + lane_column() < Outputs);
    };
    T* const element = corner + (row * matrix.stride[0] + col * matrix.stride[1]);
    visit(is_real(col), element, sums.pair[tile][octet][half].x...);
    if (col + 1 < Outputs)
      visit(is_real(col + 1), element + matrix.stride[1], sums.pair[tile][octet][half].y...);
  });
}

template <int Outputs, Activation Kind>
struct NetworkOutput {
  const SegmentArguments& arguments;

  template <int Layer, class Activations>
  WARPFUSE_INLINE void keep(const Activations&, int) const {}

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void store(const Accumulator<Tiles, Cols>& sums, int first) const {
    const auto write = [](bool is_real, float* output, float sum) {
      if (is_real) *output = activate<Kind>(sum);
    };
    for_each_output<Outputs, Tiles>(arguments.output, first, write, sums);
  }
};

/// Stores the activations of the layers whose bits are set in `Layers`, in consecutive slots of the
/// workspace.
template <uint32_t Layers>
struct Checkpoints {
  const SegmentArguments& arguments;

  template <int Layer, int Tiles, int Cols>
  WARPFUSE_INLINE void keep(const Fragment<Tiles, Cols>& activations, int first) const {
    if constexpr (Layers >> Layer & 1) {
      const int slot = __popc(Layers & ((1U << Layer) - 1));
      StoredTiles<Cols>(arguments.stored_outputs + slot * arguments.slot_words, arguments.n_samples)
          .store(activations, first);
    }
  }
};

/// The deltas that the segment above left in the workspace.
template <int Cols>
struct StoredDeltas : StoredTiles<Cols> {
  WARPFUSE_INLINE explicit StoredDeltas(const SegmentArguments& arguments)
      : StoredTiles<Cols>(arguments.stored_outputs, arguments.n_samples) {}

  WARPFUSE_INLINE void finish() const {}
};

/// Deltas are each sample's own gradient. The division by the batch size waits until they are summed in fp32,
/// so they need no loss scale to stay within fp16's range, whatever the batch.
template <Loss Kind>
struct LossObjective {
  static constexpr bool kHasValue = true;
  /// Leaves the layers below a factor of 8 before fp16 overflows. RelativeL2 gets there with a target above
  /// 41 while the prediction is still near 0, and the clip then keeps the direction.
  static constexpr float kMaxDelta = 8192;

  static WARPFUSE_INLINE LossTerm<float> term(float prediction, float target) {
    const LossTerm<float> exact = loss_term<Kind>(prediction, target);
    return {exact.value, clamp_magnitude(exact.gradient, kMaxDelta)};
  }
};

/// The caller supplies the outputs' gradients in place of targets.
struct GivenGradient {
  static constexpr bool kHasValue = false;

  static WARPFUSE_INLINE LossTerm<float> term(float, float gradient) { return {0, gradient}; }
};

template <int Outputs, Activation Kind, class Objective>
struct ObjectiveHead {
  const SegmentArguments& arguments;
  float loss = 0;

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_rows<Tiles, Outputs>(arguments.target, first);
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void fetch(Accumulator<Tiles, Cols>& targets, int first) const {
    const auto read = [](bool is_real, const float* given, float& target) { target = is_real ? *given : 0; };
    for_each_output<Outputs, Tiles>(arguments.target, first, read, targets);
  }

  template <int Tiles, int PaddedCols, int Cols>
  WARPFUSE_INLINE void deltas(Fragment<Tiles, PaddedCols>& packed, const Accumulator<Tiles, Cols>& sums,
                              const Accumulator<Tiles, Cols>& targets, int first) {
    Accumulator<Tiles, PaddedCols> exact = {};
    const auto compare = [&](bool is_real, const float*, float sum, float target, float& delta) {
      const float prediction = activate<Kind>(sum);
      const LossTerm<float> term = Objective::term(prediction, target);
      loss += is_real ? term.value : 0;
      delta = is_real ? activation_backward<Kind>(prediction, term.gradient) : 0;
    };
    for_each_output<Outputs, Tiles>(arguments.target, first, compare, sums, targets, exact);
    packed = activated<Activation::kNone>(exact);
  }

  WARPFUSE_INLINE void finish() const {
    if constexpr (Objective::kHasValue) {
      const float total = warp_sum(loss * arguments.scale);
      if (lane_index() == 0) add_to_global(arguments.loss, {total});
    }
  }
};

}  // namespace warpfuse::field
