#include "linalg/cpu/copy_matrix.h"

#include <numeric>
#include <vector>

#include "support/simd.h"

namespace warpfuse::linalg {
namespace {

struct Strides {
  int64_t row;
  int64_t col;
};

void expect_exact(int64_t rows, int64_t cols, Strides from_strides, Strides to_strides) {
  constexpr int64_t kOrigin = 4096;
  std::vector<float> source(2 * kOrigin);
  std::iota(source.begin(), source.end(), 1.0F);
  std::vector<float> actual(source.size());
  std::vector<float> expected(source.size());
  const MatrixView<const float> from{&source[kOrigin], {rows, cols}, {from_strides.row, from_strides.col}};
  copy_matrix(from, {&actual[kOrigin], {rows, cols}, {to_strides.row, to_strides.col}});
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j)
      expected[kOrigin + i * to_strides.row + j * to_strides.col] = from(i, j);
  }
  EXPECT_EQ(actual, expected) << rows << "x" << cols << ", row strides " << from_strides.row << " and "
                              << to_strides.row;
}

TEST(CopyMatrixTest, CopiesEachElementAndNothingElse) {
  const Strides all_strides[] = {{41, 1}, {1, 43}, {2, 83}, {-47, 1}, {1, -53}};
  testing::for_each_simd_target([&] {
    for (const Strides from : all_strides) {
      for (const Strides to : all_strides) {
        for (const int64_t rows : {0, 1, 4, 16, 39}) {
          for (const int64_t cols : {0, 3, 8, 37}) expect_exact(rows, cols, from, to);
        }
      }
    }
  });
}

}  // namespace
}  // namespace warpfuse::linalg
