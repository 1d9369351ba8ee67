// Queries are taken a panel at a time and lie along the vectors. So the softmax needs no sums across lanes,
// and keys and values are the broadcast factors, which may have any size.
#include "linalg/cpu/attention.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/cpu/copy_matrix.h"
#include "linalg/cpu/tile_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/attention.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "linalg/cpu/bundles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

/// Of a vector's worth of columns.
HWY_INLINE Vector column_peaks(const float* column, int64_t rows, int64_t stride) {
  const auto at = [&](int64_t row) HWY_ATTR { return hn::LoadU(Tag(), column + row * stride); };
  Vector peaks = at(rows - 1);
  for (int64_t row = 0; row + 1 < rows; row += 2) peaks = hn::Max(peaks, hn::Max(at(row), at(row + 1)));
  return peaks;
}

/// Replaces `Count` rows of those columns by 2^(score - peak), and returns the sum of the rows.
template <int Count>
HWY_INLINE Vector exponentiate_rows(float* column, int64_t stride, Vector peaks) {
  Vector x[Count];
  for (int i = 0; i < Count; ++i) x[i] = hn::Sub(hn::LoadU(Tag(), column + i * stride), peaks);
  raise_two(x);
  for (int i = 0; i < Count; ++i) hn::StoreU(x[i], Tag(), column + i * stride);
  for (int i = 1; i < Count; ++i) x[0] = hn::Add(x[0], x[i]);
  return x[0];
}

/// Turns each column into its softmax to the base 2, times the column's entry of `totals`.
void exponentiate_columns(MatrixView<float> scores, float* totals) {
  const int64_t stride = scores.stride[0];
  for (int64_t col = 0; col < scores.cols(); col += kLanes) {
    float* column = scores.data + col;
    const Vector peaks = column_peaks(column, scores.rows(), stride);
    Vector sums = hn::Zero(Tag());
    int64_t row = 0;
    for (; row + kBundleVectors <= scores.rows(); row += kBundleVectors) {
      sums = hn::Add(sums, exponentiate_rows<kBundleVectors>(column + row * stride, stride, peaks));
    }
    for (; row < scores.rows(); ++row) {
      sums = hn::Add(sums, exponentiate_rows<1>(column + row * stride, stride, peaks));
    }
    hn::StoreU(sums, Tag(), totals + col);
  }
}

void attend_by_panels(const AttentionHead& head, float* scratch) {
  const int64_t points = head.keys.rows();
  const int64_t key_size = head.keys.cols();
  const int64_t value_size = head.values.cols();
  float* const panels = scratch;
  // Rows that lie far apart would crowd a few of the cache's sets.
  const auto keys = row_major(panels + (key_size + points + value_size) * kWidestPanel, points, key_size);
  const auto values = row_major(keys.data + points * key_size, points, value_size);
  const float scale = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(key_size));
  for (int64_t point = 0; point < points; ++point) {
    const float* key = &head.keys(point, 0);
    std::transform(key, key + key_size, &keys(point, 0), [scale](float x) { return x * scale; });
    std::copy_n(&head.values(point, 0), value_size, &values(point, 0));
  }

  const int64_t panel_width = best_panel_width();
  for (int64_t first = 0; first < head.queries.rows(); first += panel_width) {
    const int64_t count = std::min(panel_width, head.queries.rows() - first);
    const int64_t width = round_up(count, kLineFloats);
    const auto queries = row_major(panels, key_size, width);
    const auto scores = row_major(queries.data + key_size * width, points, width);
    const auto mixed = row_major(scores.data + points * width, value_size, width);
    if (count < width) std::fill_n(queries.data, key_size * width, 0.0F);
    copy_matrix(transposed(head.queries.slice(0, first, count)), queries.slice(1, 0, count));
    multiply_tile(keys, queries, scores, TileEpilogue::kStore);
    alignas(64) float totals[kWidestPanel];
    exponentiate_columns(scores, totals);
    multiply_tile(transposed(values), scores, mixed, TileEpilogue::kStore);
    for (int64_t j = 0; j < width; j += kLanes) {
      const Vector inverse = hn::Div(all(1), hn::Load(Tag(), totals + j));
      for (int64_t i = 0; i < value_size; ++i) {
        hn::StoreU(hn::Mul(hn::LoadU(Tag(), &mixed(i, j)), inverse), Tag(), &mixed(i, j));
      }
    }
    copy_matrix(transposed(mixed.slice(1, 0, count)), head.output.slice(0, first, count));
  }
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(attend_by_panels);

int64_t attention_scratch_floats(int64_t keys, int64_t key_size, int64_t value_size) {
  return (key_size + keys + value_size) * kWidestPanel + keys * (key_size + value_size);
}

void attend(const AttentionHead& head, float* scratch) {
  HWY_DYNAMIC_DISPATCH(attend_by_panels)(head, scratch);
}

}  // namespace warpfuse::linalg
#endif
