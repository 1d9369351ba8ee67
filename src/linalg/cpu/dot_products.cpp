// Each element of a block of `c` has a vector of partial sums, whose lanes are added at the end. A block's
// rows of `a` stay in the first-level cache while it moves across `b`.
#include "linalg/cpu/dot_products.h"

#include "linalg/cpu/tile_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/dot_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kLineFloats>;
using Vector = hn::Vec<Tag>;

constexpr int64_t kLanes = hn::MaxLanes(Tag());
// With their operands, these sums fill 16 registers.
constexpr int kBlockRows = 4;
constexpr int kBlockCols = 3;

struct Operands {
  MatrixView<const float> a;
  MatrixView<const float> b;
  MatrixView<float> c;
  bool adds;
};

template <int Rows, int Cols>
HWY_NOINLINE void multiply_block(const Operands& operands, int64_t row, int64_t col) {
  const Tag tag;
  const auto [a, b, c, adds] = operands;
  const float* const lefts = a.data + row * a.stride[0];
  const float* const rights = b.data + col * b.stride[1];
  Vector sums[Rows * Cols];
#pragma GCC unroll 12
  for (Vector& sum : sums) sum = hn::Zero(tag);

  int64_t k = 0;
  for (; k + kLanes <= a.cols(); k += kLanes) {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Cols; ++i) {
      sums[i] = hn::MulAdd(hn::LoadU(tag, lefts + i / Cols * a.stride[0] + k),
                           hn::LoadU(tag, rights + i % Cols * b.stride[1] + k), sums[i]);
    }
  }
  float totals[Rows * Cols];
#pragma GCC unroll 12
  for (int i = 0; i < Rows * Cols; ++i) totals[i] = hn::GetLane(hn::SumOfLanes(tag, sums[i]));
  for (; k < a.cols(); ++k) {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Cols; ++i)
      totals[i] += lefts[i / Cols * a.stride[0] + k] * rights[i % Cols * b.stride[1] + k];
  }
#pragma GCC unroll 12
  for (int i = 0; i < Rows * Cols; ++i) {
    float& result = c(row + i / Cols, col + i % Cols);
    result = adds ? result + totals[i] : totals[i];
  }
}

/// From `col` rightwards, in blocks of `Cols` and then in narrower ones.
template <int Rows, int Cols = kBlockCols>
HWY_INLINE void multiply_rows(const Operands& operands, int64_t row, int64_t col = 0) {
  for (; col + Cols <= operands.c.cols(); col += Cols) multiply_block<Rows, Cols>(operands, row, col);
  if constexpr (Cols > 1) multiply_rows<Rows, Cols - 1>(operands, row, col);
}

void multiply_all_rows(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c, bool adds) {
  const Operands operands{a, b, c, adds};
  int64_t row = 0;
  for (; row + kBlockRows <= c.rows(); row += kBlockRows) multiply_rows<kBlockRows>(operands, row);
  for (; row < c.rows(); ++row) multiply_rows<1>(operands, row);
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(multiply_all_rows);

bool are_dots_quicker(int64_t cols, int64_t depth) {
  // Adding a vector's lanes takes as long as this much more of k.
  constexpr int64_t kLanesCost = 128;
  return cols * (depth + kLanesCost) < kLineFloats * depth;
}

void multiply_by_dots(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c, bool adds) {
  HWY_DYNAMIC_DISPATCH(multiply_all_rows)(a, b, c, adds);
}

}  // namespace warpfuse::linalg
#endif
