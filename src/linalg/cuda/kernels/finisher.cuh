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

/// Or else 0. It has no branch, in which the compiler would work the address out afresh. `address` must be
/// made after await_earlier_kernels(), which nothing else keeps the load behind.
template <class T>
WARPFUSE_INLINE T load_if(bool is_inside, const char* address) {
#define WARPFUSE_LOAD_IF(type, constraint)                                    \
  asm("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global." type " %0, [%1];}" \
      : constraint(bits)                                                      \
      : "l"(address), "r"(+is_inside))
  typename Choice<sizeof(T) == 8, uint64_t, uint32_t>::Type bits = 0;
  if constexpr (sizeof(T) == 1) WARPFUSE_LOAD_IF("u8", "+r");
  if constexpr (sizeof(T) == 2) WARPFUSE_LOAD_IF("u16", "+r");
  if constexpr (sizeof(T) == 4) WARPFUSE_LOAD_IF("u32", "+r");
  if constexpr (sizeof(T) == 8) WARPFUSE_LOAD_IF("u64", "+l");
  return bits;
}

/// Rows and columns count from an origin, so that in an unrolled loop they become immediate offsets. Those
/// beyond the matrix read nothing.
template <EpilogueShape Shape, Type Output>
class Finisher {
 public:
  /// The origin's column is even.
  WARPFUSE_INLINE Finisher(const Outputs& outputs, Place origin)
      : outputs_(outputs), rows_left_(outputs.m - origin.row), cols_left_(outputs.n - origin.col) {
    unrolled<0, kTermCount>([&]<int Index>() {
      if constexpr (Shape.has(Index)) {
        constexpr TermShape kTerm = Shape.terms[Index];
        Matrices& term = terms_[Index] = outputs.terms[Index];
        if constexpr (!kTerm.varies_by_row) term.row_stride = 0;
        if constexpr (kTerm.reading != Reading::kElements) term.col_stride = kTerm.reading == Reading::kPairs;
        term.data = term.at(bytes_of(kTerm.type), origin.batch, origin.row, origin.col);
        pin(term.data);
      }
    });
  }

  /// Brings what all rows have in common into the L1, `col` columns on, before a product hides the wait.
  WARPFUSE_INLINE void prefetch(int col) const {
    unrolled<0, kTermCount>([&]<int Index>() {
      if constexpr (Shape.has(Index) && !Shape.terms[Index].varies_by_row) {
        if (col < cols_left_) prefetch_to_l1(address<Index>(0, col));
      }
    });
  }

  /// D's elements at `col`, which is even, and the next, in the origin's row and every eighth after it.
  template <int Rows, class Sum>
  WARPFUSE_INLINE void finish_pairs(int col, const Sum* sums, PairBits<Output>* results) const {
    Real firsts[kTermCount], seconds[kTermCount];
#pragma unroll
    for (int i = 0; i < Rows; ++i, sums += 2) {
      unrolled<0, kTermCount>([&]<int Index>() {
        if (i == 0 || Shape.terms[Index].varies_by_row)
          read<Index>(8 * i, col, firsts[Index], seconds[Index]);
      });
      results[i] = Shape.is_plain()
                       ? encode<Output>(Two<Sum>{sums[0], sums[1]})
                       : encode<Output>(Two<Real>{finish(sums[0], firsts), finish(sums[1], seconds)});
    }
  }

 private:
  // A float cannot hold every s32.
  using Real = typename Choice<Output == Type::kS32, double, float>::Type;

  WARPFUSE_INLINE Real finish(Real value, const Real* terms) const {
    if constexpr (Shape.has_alpha) value *= outputs_.alpha;
    if constexpr (Shape.has(kScale)) value *= terms[kScale];
    if constexpr (Shape.has(kOtherScale)) value *= terms[kOtherScale];
    if constexpr (Shape.has(kAddend)) value += outputs_.beta * terms[kAddend];
    if constexpr (Shape.has(kBias)) value += terms[kBias];
    return activate<Shape.activation, GpuFunctions>(value);
  }

  template <int Index>
  WARPFUSE_INLINE char* address(int row, int col) const {
    return terms_[Index].at(bytes_of(Shape.terms[Index].type), 0, row, col);
  }

  template <int Index>
  WARPFUSE_INLINE void read(int row, int col, Real& first, Real& second) const {
    constexpr TermShape kTerm = Shape.terms[Index];
    using Element = ElementBits<kTerm.type>;
    const auto is_inside = [&](int at) {
      return (!kTerm.varies_by_row || row < rows_left_) && at < cols_left_;
    };
    const auto element = [&](int at) { return load_if<Element>(is_inside(at), address<Index>(row, at)); };
    Two<Element> bits = {};
    if constexpr (kTerm.reading == Reading::kPairs) {
      const auto pair = load_if<PairBits<kTerm.type>>(is_inside(col), address<Index>(row, col));
      bits = {static_cast<Element>(pair), static_cast<Element>(pair >> 8 * sizeof(Element))};
    } else if constexpr (kTerm.reading == Reading::kElements) {
      bits = {element(col), element(col + 1)};
    } else if constexpr (kTerm.reading == Reading::kOnce) {
      bits.first = bits.second = element(0);
    }
    first = decode<kTerm.type>(bits.first);
    second = decode<kTerm.type>(bits.second);
  }

  const Outputs& outputs_;
  int rows_left_;
  int cols_left_;
  /// From the origin.
  Matrices terms_[kTermCount];
};

}  // namespace warpfuse::linalg
