// Queries are taken a panel at a time and lie along the vectors. So the softmax needs no sums across lanes,
// and keys and values are the broadcast factors, which may have any size.
#include "linalg/cpu/attention.h"

#include <algorithm>
#include <cmath>

#include "linalg/cpu/copy_matrix.h"
#include "linalg/cpu/exponential.h"
#include "linalg/cpu/tile_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/attention.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kLineFloats>;
using Vector = hn::Vec<Tag>;

constexpr int64_t kLanes = hn::MaxLanes(Tag());
constexpr int kLineVectors = kLineFloats / kLanes;

/// Folds the rows of a line's worth of columns into `result`, which holds the starting values.
template <class Fold>
HWY_INLINE void fold_rows(const float* column, int64_t rows, int64_t stride, float* result, Fold fold) {
  Vector folded[kLineVectors];
  for (int j = 0; j < kLineVectors; ++j) folded[j] = hn::LoadU(Tag(), result + j * kLanes);
  for (int64_t row = 0; row < rows; ++row, column += stride) {
    for (int j = 0; j < kLineVectors; ++j) folded[j] = fold(folded[j], hn::LoadU(Tag(), column + j * kLanes));
  }
  for (int j = 0; j < kLineVectors; ++j) hn::StoreU(folded[j], Tag(), result + j * kLanes);
}

/// Turns each column into its softmax times the column's entry of `totals`.
void exponentiate_columns(MatrixView<float> scores, float* totals) {
  const int64_t stride = scores.stride[0];
  for (int64_t first = 0; first < scores.cols(); first += kLineFloats) {
    float* column = scores.data + first;
    alignas(64) float peaks[kLineFloats];
    std::copy_n(column, kLineFloats, peaks);
    fold_rows(column, scores.rows(), stride, peaks,
              [](Vector x, Vector y) HWY_ATTR { return hn::Max(x, y); });
    alignas(64) float sums[kLineFloats] = {};
    for (int64_t row = 0; row < scores.rows(); ++row, column += stride) {
#pragma omp simd
      for (int64_t j = 0; j < kLineFloats; ++j) {
        column[j] = HostFunctions::exp(column[j] - peaks[j]);
        sums[j] += column[j];
      }
    }
    std::copy_n(sums, kLineFloats, totals + first);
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
  const float scale = 1 / std::sqrt(static_cast<float>(key_size));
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
      const Vector inverse = hn::Div(hn::Set(Tag(), 1), hn::Load(Tag(), totals + j));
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
