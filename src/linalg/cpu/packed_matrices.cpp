#include "linalg/cpu/packed_matrices.h"

#include <algorithm>

namespace warpfuse::linalg {

PackedMatrices::PackedMatrices(const Device& device, int64_t count, int64_t rows, int64_t cols)
    : rows_(rows),
      padded_cols_(round_up(cols, kLineFloats)),
      values_(device, count * rows_ * padded_cols_, "a layer's weights") {}

PackedMatrices::PackedMatrices(const Device& device, MatrixView<const float> matrix)
    : PackedMatrices(device, 1, matrix.rows(), matrix.cols()) {
  set(0, matrix);
}

void PackedMatrices::set(int64_t index, MatrixView<const float> matrix) {
  for (int64_t first = 0; first < padded_cols_; first += panel_width_) {
    const int64_t width = std::min(panel_width_, padded_cols_ - first);
    const int64_t given = std::min(width, matrix.cols() - first);
    float* to = panel(index, first);
    for (int64_t row = 0; row < rows_; ++row, to += width) {
      std::fill(std::copy_n(&matrix(row, first), given, to), to + width, 0.0F);
    }
  }
}

void PackedMatrices::multiply(MatrixView<const float> a, MatrixView<float> c, int64_t index,
                              int64_t first_col) const {
  multiply_tile(a, {panel(index, first_col), panel_width_, values_.data() + values_.size()}, c);
}

float* PackedMatrices::panel(int64_t index, int64_t first_col) const {
  return values_.data() + (index * padded_cols_ + first_col) * rows_;
}

}  // namespace warpfuse::linalg
