#include "linalg/cpu/copy_matrix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/copy_matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

/// With the longer side in the inner loop.
void copy_elements(MatrixView<const float> from, MatrixView<float> to) {
  if (to.rows() > to.cols()) return copy_elements(transposed(from), transposed(to));
  for (int64_t i = 0; i < to.rows(); ++i) {
    for (int64_t j = 0; j < to.cols(); ++j) to(i, j) = from(i, j);
  }
}

#if HWY_TARGET == HWY_SCALAR

void copy_rows_to_columns(MatrixView<const float> from, MatrixView<float> to) { copy_elements(from, to); }

#else

namespace hn = hwy::HWY_NAMESPACE;

// Shuffles are cheap only within each four lanes, so loads and stores do the rest of the transposing.
constexpr int64_t kQuad = 4;

/// Four elements from every fourth row.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_quads(Tag tag, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == kQuad) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_quads(half, from + static_cast<int64_t>(hn::Lanes(half)) * stride, stride),
                       load_quads(half, from, stride));
  }
}

/// In strips of `MaxRows` rows, and then in lower ones.
template <int MaxRows = 16>
void copy_rows_to_columns(const MatrixView<const float> from, const MatrixView<float> to) {
  using Tag = hn::CappedTag<float, MaxRows>;
  constexpr int64_t kRows = hn::MaxLanes(Tag());
  const Tag tag;
  const int64_t rows = to.rows() / kRows * kRows;
  const int64_t cols = to.cols() / kQuad * kQuad;
  for (int64_t i = 0; i < rows; i += kRows) {
    for (int64_t j = 0; j < cols; j += kQuad) {
      hn::Vec<Tag> quads[kQuad];
      for (int k = 0; k < kQuad; ++k) {
        quads[k] = load_quads(tag, from.data + (i + k) * from.stride[0] + j, from.stride[0]);
      }
      const auto store_pair = [&](int64_t col, hn::Vec<Tag> even, hn::Vec<Tag> odd) HWY_ATTR {
        hn::StoreU(hn::InterleaveLower(tag, even, odd), tag, to.data + col * to.stride[1] + i);
        hn::StoreU(hn::InterleaveUpper(tag, even, odd), tag, to.data + (col + 1) * to.stride[1] + i);
      };
      store_pair(j, hn::InterleaveLower(tag, quads[0], quads[2]),
                 hn::InterleaveLower(tag, quads[1], quads[3]));
      store_pair(j + 2, hn::InterleaveUpper(tag, quads[0], quads[2]),
                 hn::InterleaveUpper(tag, quads[1], quads[3]));
    }
  }
  if (rows > 0 && cols < to.cols()) {
    const auto right = [&](auto matrix) { return matrix.slice(0, 0, rows).slice(1, cols, to.cols() - cols); };
    copy_elements(right(from), right(to));
  }
  if (rows == to.rows()) return;
  const auto below = [&](auto matrix) { return matrix.slice(0, rows, to.rows() - rows); };
  if constexpr (kRows > kQuad) {
    copy_rows_to_columns<kQuad>(below(from), below(to));
  } else {
    copy_elements(below(from), below(to));
  }
}

#endif

void copy(MatrixView<const float> from, MatrixView<float> to) {
  if (from.stride[1] == 1 && to.stride[0] == 1) return copy_rows_to_columns(from, to);
  if (from.stride[0] == 1 && to.stride[1] == 1) return copy_rows_to_columns(transposed(from), transposed(to));
  copy_elements(from, to);
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(copy);

void copy_matrix(MatrixView<const float> from, MatrixView<float> to) { HWY_DYNAMIC_DISPATCH(copy)(from, to); }

}  // namespace warpfuse::linalg
#endif
