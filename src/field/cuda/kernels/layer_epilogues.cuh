// What turns linalg's products into the layers of a network that is not fused.
//
// Arrays have a row for each neuron, and a column for each sample. To a product, a row of Duals is a row of
// twice as many floats. A thread is given both halves of each, so second order needs no kernels of its own.
#pragma once

#include "field/cuda/kernels/fast_math.cuh"
#include "field/formulas/activation.h"
#include "linalg/cuda/kernels/finisher.cuh"

namespace warpfuse::field {

using namespace linalg;

/// `function` of two neighbouring floats of each row: of each on its own, or of the Dual that they make.
template <bool Duals, class Function, class... Pairs>
WARPFUSE_INLINE Two<float> of_numbers(Function&& function, Pairs... pairs) {
  if constexpr (Duals) {
    const Dual<float> result = function(Dual<float>{pairs.first, pairs.second}...);
    return {result.value, result.tangent};
  } else {
    return {function(pairs.first...), function(pairs.second...)};
  }
}

/// One of a product's terms, from a thread's first result on.
template <Type Kind>
struct TermFrom {
  Matrices term;
  int rows_left;
  int cols_left;

  WARPFUSE_INLINE TermFrom(const Outputs& outputs, Term which, linalg::Place origin)
      : term(outputs.terms[which]), rows_left(outputs.m - origin.row), cols_left(outputs.n - origin.col) {
    term.col_stride = which != kBias;
    term.data = at(origin.row, origin.col);
    pin(term.data);
  }

  WARPFUSE_INLINE bool holds(int row, int col) const { return row < rows_left && col < cols_left; }
  WARPFUSE_INLINE char* at(int row, int col) const { return term.at(bytes_of(Kind), 0, row, col); }
};

/// The term kScale gets the activation's slopes.
template <Activation Kind, Type Output, bool Duals, bool HasBias, bool KeepsSlopes>
class LayerForward {
 public:
  WARPFUSE_INLINE LayerForward(const Outputs& outputs, linalg::Place origin)
      : slopes_(outputs, kScale, origin) {
    const TermFrom<Type::kF32> biases(outputs, kBias, origin);
    for (int i = 0; HasBias && i < 2; ++i)
      biases_[i] = float_from_bits(load_if<uint32_t>(biases.holds(8 * i, 0), biases.at(8 * i, 0)));
  }

  WARPFUSE_INLINE void prefetch(int) const {}

  template <int Rows>
  WARPFUSE_INLINE void finish_pairs(int col, const float* products, PairBits<Output>* results) const {
#pragma unroll
    for (int i = 0; i < Rows; ++i, products += 2) {
      const auto of_sums = [&](auto function) {
        const auto of_product = [&](auto product) {
          return function(HasBias ? product + biases_[i] : product);
        };
        return encode<Output>(of_numbers<Duals>(of_product, Two<float>{products[0], products[1]}));
      };
      results[i] = of_sums([](auto sum) { return activate<Kind, Math>(sum); });
      if constexpr (KeepsSlopes) {
        const PairBits<Output> slopes = of_sums([](auto sum) { return activation_slope<Kind, Math>(sum); });
        if (slopes_.holds(8 * i, col)) global_as<PairBits<Output>>(slopes_.at(8 * i, col)) = slopes;
      }
    }
  }

 private:
  using Math = typename Choice<Output == Type::kF32, Precise, Fast>::Type;

  TermFrom<Output> slopes_;
  float biases_[2] = {};
};

/// Takes deltas through the activation below. The term kScale has its slopes or, if it is piecewise linear,
/// its results, and may be where the deltas go.
///
/// The Duals of a layer's deltas have their tangent first. The product for the weights' gradient then pairs
/// each factor's value with the other's tangent.
template <Activation Kind, Type Output, bool Duals, bool ReachesFeatures>
class LayerBackward {
 public:
  WARPFUSE_INLINE LayerBackward(const Outputs& outputs, linalg::Place origin)
      : kept_(outputs, kScale, origin) {}

  /// Two lanes take each row of a strip.
  WARPFUSE_INLINE void prefetch(int col) const {
    const int row = lane_index() % kStripRows;
    if (Kind != Activation::kNone && kept_.holds(row, col)) prefetch_to_l2(kept_.at(row, col));
  }

  template <int Rows>
  WARPFUSE_INLINE void finish_pairs(int col, const float* products, PairBits<Output>* results) const {
#pragma unroll
    for (int i = 0; i < Rows; ++i, products += 2) {
      const auto bits = load_if<PairBits<Output>>(kept_.holds(8 * i, col), kept_.at(8 * i, col));
      const Two<float> kept{decode<Output>(bits), decode<Output>(bits >> 8 * bytes_of(Output))};
      const Two<float> deltas = swapped_if<kLeavesSwapped>(
          of_numbers<Duals>(through_activation, kept, swapped_if<Duals>({products[0], products[1]})));
      results[i] =
          Output == Type::kF32 ? encode<Output>(deltas) : pack_saturated(deltas.first, deltas.second);
    }
  }

 private:
  using Number = typename Choice<Duals, Dual<float>, float>::Type;
  static constexpr bool kLeavesSwapped = Duals && !ReachesFeatures;

  static WARPFUSE_INLINE Number through_activation(Number kept, Number delta) {
    if constexpr (is_piecewise_linear(Kind)) {
      return activation_backward<Kind>(kept, delta);
    } else {
      return kept * delta;
    }
  }

  template <bool Swaps>
  static WARPFUSE_INLINE Two<float> swapped_if(Two<float> pair) {
    return Swaps ? Two<float>{pair.second, pair.first} : pair;
  }

  TermFrom<Output> kept_;
};

}  // namespace warpfuse::field
