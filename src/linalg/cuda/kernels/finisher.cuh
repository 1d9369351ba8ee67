// The epilogue, for the results that one thread holds.
#pragma once

#include "linalg/cuda/kernels/arguments.h"
#include "linalg/cuda/kernels/numbers.cuh"
#include "linalg/cuda/kernels/shape.h"
#include "linalg/epilogue.h"

namespace warpfuse::linalg {

struct Place {
  int batch;
  int row;
  int col;
};

struct GpuFunctions {
  static WARPFUSE_INLINE float exp(float x) { return approximate_exp2(x * 1.44269504F); }
  static WARPFUSE_INLINE float erf(float x) { return erff(x); }
  static WARPFUSE_INLINE float inverse(float x) { return approximate_inverse(x); }
  static WARPFUSE_INLINE double exp(double x) { return ::exp(x); }
  static WARPFUSE_INLINE double erf(double x) { return ::erf(x); }
  static WARPFUSE_INLINE double inverse(double x) { return 1 / x; }
};

/// Rows and columns count from an origin, so that in an unrolled loop they become immediate offsets. Those
/// beyond the matrix read nothing.
template <EpilogueShape Shape, Type Output>
class Finisher {
 public:
  /// The origin's column is even.
  WARPFUSE_INLINE Finisher(const Outputs& outputs, Place origin) : outputs_(outputs), origin_(origin) {}

  /// Brings what all rows have in common into the L1, `col` columns on, before a product hides the wait.
  WARPFUSE_INLINE void prefetch(int col) const {
    unrolled<0, kTermCount>([&]<int Index>() {
      if constexpr (Shape.has(Index) && !Shape.terms[Index].varies_by_row) {
        if (col < cols_left()) asm volatile("prefetch.global.L1 [%0];" ::"l"(address<Index>(0, col)));
      }
    });
  }

  /// D's elements at `col`, which is even, and the next.
  template <class Sum>
  WARPFUSE_INLINE PairBits<Output> operator()(int row, int col, Two<Sum> sums) const {
    if constexpr (Shape.is_plain()) {
      return encode<Output>(sums);
    } else {
      const auto [scale, next_scale] = read<kScale>(row, col);
      const auto [other, next_other] = read<kOtherScale>(row, col);
      const auto [addend, next_addend] = read<kAddend>(row, col);
      const auto [bias, next_bias] = read<kBias>(row, col);
      return encode<Output>(Two<Real>{finish(sums.first, scale, other, addend, bias),
                                      finish(sums.second, next_scale, next_other, next_addend, next_bias)});
    }
  }

 private:
  // A float cannot hold every s32.
  using Real = typename Choice<Output == Type::kS32, double, float>::Type;

  WARPFUSE_INLINE int cols_left() const { return outputs_.n - origin_.col; }

  WARPFUSE_INLINE Real finish(Real value, Real scale, Real other_scale, Real addend, Real bias) const {
    if constexpr (Shape.has_alpha) value *= outputs_.alpha;
    if constexpr (Shape.has(kScale)) value *= scale;
    if constexpr (Shape.has(kOtherScale)) value *= other_scale;
    if constexpr (Shape.has(kAddend)) value += outputs_.beta * addend;
    if constexpr (Shape.has(kBias)) value += bias;
    return activate<Shape.activation, GpuFunctions>(value);
  }

  template <int Index>
  WARPFUSE_INLINE char* address(int row, int col) const {
    constexpr TermShape kTerm = Shape.terms[Index];
    Matrices term = outputs_.terms[Index];
    if constexpr (!kTerm.varies_by_row) term.row_stride = 0;
    if constexpr (kTerm.reading != Reading::kElements) term.col_stride = kTerm.reading == Reading::kPairs;
    term.data = opaque(term.at(bytes_of(kTerm.type), origin_.batch, origin_.row, origin_.col));
    return term.at(bytes_of(kTerm.type), 0, row, col);
  }

  template <int Index>
  WARPFUSE_INLINE Two<Real> read(int row, int col) const {
    constexpr TermShape kTerm = Shape.terms[Index];
    using Element = ElementBits<kTerm.type>;
    const auto load = [&]<class T>(int at) -> T {
      const bool is_inside = (!kTerm.varies_by_row || row < outputs_.m - origin_.row) && at < cols_left();
      return is_inside ? global_as<T>(address<Index>(row, at)) : 0;
    };
    Two<Element> bits = {};
    if constexpr (kTerm.reading == Reading::kPairs) {
      const auto pair = load.template operator()<PairBits<kTerm.type>>(col);
      bits = {static_cast<Element>(pair), static_cast<Element>(pair >> 8 * sizeof(Element))};
    } else if constexpr (kTerm.reading == Reading::kElements) {
      bits = {load.template operator()<Element>(col), load.template operator()<Element>(col + 1)};
    } else if constexpr (kTerm.reading == Reading::kOnce) {
      bits.first = bits.second = load.template operator()<Element>(0);
    }
    return {static_cast<Real>(decode<kTerm.type>(bits.first)),
            static_cast<Real>(decode<kTerm.type>(bits.second))};
  }

  const Outputs& outputs_;
  Place origin_;
};

}  // namespace warpfuse::linalg
