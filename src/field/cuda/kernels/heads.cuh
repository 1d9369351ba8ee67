// What follows a segment: the Outputs of inference and the Heads of training.
#pragma once

#include "field/cuda/kernels/mlp.cuh"
#include "field/cuda/kernels/objectives.cuh"
#include "field/cuda/kernels/stored.cuh"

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
    const auto write = [](bool is_real, OutputElement* output, float sum) {
      if (is_real) *output = activate<Kind>(sum);
    };
    for_each_output<Outputs, Tiles>(arguments.head.output, first, write, sums);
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
};

template <int Outputs, Activation Kind, class Objective>
class ObjectiveHead {
 public:
  WARPFUSE_INLINE explicit ObjectiveHead(const SegmentArguments& arguments)
      : arguments_(arguments.head), per_unit_(Objective::kIsLoss ? 1 : 1 / arguments.head.unit.value()) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_rows<Tiles, Outputs>(arguments_.target, first);
    if constexpr (Objective::kHasPdf) prefetch_rows<Tiles, Outputs>(arguments_.pdf, first);
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void fetch(Accumulator<Tiles, Cols>& targets, int first) const {
    read(targets, arguments_.target, first);
  }

  template <int Tiles, int PaddedCols, int Cols>
  WARPFUSE_INLINE void deltas(Fragment<Tiles, PaddedCols>& result, const Accumulator<Tiles, Cols>& sums,
                              const Accumulator<Tiles, Cols>& targets, int first) {
    Accumulator<Tiles, Cols> pdfs;
    for_each_value(pdfs, [](float& pdf) { pdf = 1; });
    if constexpr (Objective::kHasPdf) read(pdfs, arguments_.pdf, first);
    const Accumulator<Tiles, Cols> luminances = luminances_of(sums);

    Accumulator<Tiles, PaddedCols> exact = {};
    const auto compare = [&](bool is_real, const OutputElement*, float sum, float target, float pdf,
                             float luminance, float& delta) {
      const Dual<float> prediction = activate<Kind>(variable(sum));
      const LossTerm<float> term = Objective::term(prediction.value, target, pdf, luminance);
      loss_ += is_real ? term.value : 0;
      delta = is_real ? within_range<Objective>(per_unit_ * term.gradient * prediction.tangent) : 0;
    };
    for_each_output<Outputs, Tiles>(arguments_.target, first, compare, sums, targets, pdfs, luminances,
                                    exact);
    result = packed(exact, pack<>);
  }

  WARPFUSE_INLINE float loss() const { return loss_; }

 private:
  template <int Tiles, int Cols, class T>
  static WARPFUSE_INLINE void read(Accumulator<Tiles, Cols>& values, const MatrixView<const T>& matrix,
                                   int first) {
    const auto copy = [](bool is_real, const T* given, float& value) {
      value = is_real ? static_cast<float>(*given) : 0;
    };
    for_each_output<Outputs, Tiles>(matrix, first, copy, values);
  }

  /// Each sample's, in all of its columns. The four lanes of a row hold its colours.
  template <int Tiles, int Cols>
  static WARPFUSE_INLINE Accumulator<Tiles, Cols> luminances_of(const Accumulator<Tiles, Cols>& sums) {
    Accumulator<Tiles, Cols> result = {};
    if constexpr (Objective::kHasLuminance) {
      const auto weighted = [](float sum, int output) {
        const float weight = luminance_weight(output, Outputs);
        return weight == 0 ? 0 : weight * activate<Kind>(sum);
      };
      for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
        float2& pair = result.pair[tile][octet][half];
        if (octet > 0) {
          pair = result.pair[tile][0][half];
        } else {
          const float2 colours = sums.pair[tile][0][half];
          pair.x = weighted(colours.x, lane_column()) + weighted(colours.y, lane_column() + 1);
          pair.x += __shfl_xor_sync(~0U, pair.x, 1);
          pair.y = pair.x += __shfl_xor_sync(~0U, pair.x, 2);
        }
      });
    }
    return result;
  }

  const HeadArguments& arguments_;
  const float per_unit_;
  float loss_ = 0;
};

}  // namespace warpfuse::field
