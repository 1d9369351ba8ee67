#include "linalg/cpu/copy_matrix.h"

#include <cstring>

namespace warpfuse::linalg {
namespace {

// Every processor has vectors of this size, so there is nothing to dispatch.
constexpr int64_t kBlock = 4;
using Quad = float __attribute__((vector_size(kBlock * sizeof(float))));

void transpose_block(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  Quad rows[kBlock];
  for (int64_t i = 0; i < kBlock; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(Quad));
  const auto low = [](Quad a, Quad b) { return Quad{a[0], b[0], a[1], b[1]}; };
  const auto high = [](Quad a, Quad b) { return Quad{a[2], b[2], a[3], b[3]}; };
  const Quad even[] = {low(rows[0], rows[2]), high(rows[0], rows[2])};
  const Quad odd[] = {low(rows[1], rows[3]), high(rows[1], rows[3])};
  const Quad cols[] = {low(even[0], odd[0]), high(even[0], odd[0]), low(even[1], odd[1]),
                       high(even[1], odd[1])};
  for (int64_t j = 0; j < kBlock; ++j) std::memcpy(to + j * to_stride, &cols[j], sizeof(Quad));
}

/// With the longer side in the inner loop.
void copy_elements(MatrixView<const float> from, MatrixView<float> to) {
  if (to.rows() > to.cols()) return copy_elements(transposed(from), transposed(to));
  for (int64_t i = 0; i < to.rows(); ++i) {
    for (int64_t j = 0; j < to.cols(); ++j) to(i, j) = from(i, j);
  }
}

void copy_rows_to_columns(MatrixView<const float> from, MatrixView<float> to) {
  const int64_t rows = to.rows() / kBlock * kBlock;
  const int64_t cols = to.cols() / kBlock * kBlock;
  for (int64_t j = 0; j < cols; j += kBlock) {
    for (int64_t i = 0; i < rows; i += kBlock) {
      transpose_block(from.data + i * from.stride[0] + j, from.stride[0], to.data + j * to.stride[1] + i,
                      to.stride[1]);
    }
  }
  const auto copy_edge = [&](int axis, int64_t first) {
    const int64_t count = to.shape[axis] - first;
    if (count > 0) copy_elements(from.slice(axis, first, count), to.slice(axis, first, count));
  };
  copy_edge(0, rows);
  copy_edge(1, cols);
}

}  // namespace

void copy_matrix(MatrixView<const float> from, MatrixView<float> to) {
  if (from.stride[1] == 1 && to.stride[0] == 1) return copy_rows_to_columns(from, to);
  if (from.stride[0] == 1 && to.stride[1] == 1) return copy_rows_to_columns(transposed(from), transposed(to));
  copy_elements(from, to);
}

}  // namespace warpfuse::linalg
