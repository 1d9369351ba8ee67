#include "linalg/cpu/copy_matrix.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace warpfuse::linalg {
namespace {

TEST(CopyMatrixTest, CopiesEachElementAndNothingElse) {
  constexpr int64_t kSize = 1024;
  const std::vector<std::pair<int64_t, int64_t>> strides = {{17, 1}, {1, 19}, {2, 31}, {-23, 1}, {1, -29}};
  std::vector<float> source(kSize);
  std::iota(source.begin(), source.end(), 1.0F);
  for (const auto& [from_row, from_col] : strides) {
    for (const auto& [to_row, to_col] : strides) {
      for (int64_t shape = 0; shape < 100; ++shape) {
        const int64_t rows = shape / 10;
        const int64_t cols = shape % 10;
        std::vector<float> actual(kSize);
        std::vector<float> expected(kSize);
        const MatrixView<const float> from{&source[kSize / 2], {rows, cols}, {from_row, from_col}};
        copy_matrix(from, {&actual[kSize / 2], {rows, cols}, {to_row, to_col}});
        for (int64_t i = 0; i < rows; ++i) {
          for (int64_t j = 0; j < cols; ++j) expected[kSize / 2 + i * to_row + j * to_col] = from(i, j);
        }
        ASSERT_EQ(actual, expected) << rows << "x" << cols << ", row strides " << from_row << ", " << to_row;
      }
    }
  }
}

}  // namespace
}  // namespace warpfuse::linalg
