// Each case compiles a kernel on a GPU, so a test holds only a few, and processes can share the tests evenly.
#include "fixtures.h"

namespace warpfuse::linalg {
namespace {

class GemmTest : public ProductTest {
 protected:
  /// Every stride is a multiple of 16 bytes, and no size one of a tile.
  void check_every_precision(const Storage& a, const Storage& b) const {
    for (const auto [type, math] : precisions()) {
      EXPECT_TRUE(gemm_is_right({.m = 144,
                                 .n = 80,
                                 .k = 304,
                                 .type = type,
                                 .d_type = sum_type(type),
                                 .math = math,
                                 .a = a,
                                 .b = b}));
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(GemmTest);

TEST_P(GemmTest, RowMajorByRowMajor) { check_every_precision(kRowMajor, kRowMajor); }
TEST_P(GemmTest, RowMajorByColumnMajor) { check_every_precision(kRowMajor, kColumnMajor); }
TEST_P(GemmTest, ColumnMajorByRowMajor) { check_every_precision(kColumnMajor, kRowMajor); }
TEST_P(GemmTest, ColumnMajorByColumnMajor) { check_every_precision(kColumnMajor, kColumnMajor); }

TEST_P(GemmTest, OddSizesAtUnalignedAddresses) {
  for (const auto [type, math] : precisions()) {
    EXPECT_TRUE(gemm_is_right({.m = 129,
                               .n = 67,
                               .k = 133,
                               .type = type,
                               .d_type = sum_type(type),
                               .math = math,
                               .a = {.misalignment = 1},
                               .b = {.misalignment = 3},
                               .d = {.misalignment = 1}}));
  }
}

TEST_P(GemmTest, ColumnMajorOutput) {
  EXPECT_TRUE(gemm_is_right({.m = 200,
                             .n = 72,
                             .k = 96,
                             .d_type = Type::kF16,
                             .d = kColumnMajor,
                             .epilogue = {.c = TermCase{}, .bias = column_bias(), .row_scale = TermCase{}}}));
}

TEST_P(GemmTest, TwoKindsOfFp8) {
  if (!supports(device(), Type::kE4m3)) GTEST_SKIP();
  EXPECT_TRUE(gemm_is_right(
      {.m = 70, .n = 48, .k = 160, .type = Type::kE4m3, .b_type = Type::kE5m2, .b = kColumnMajor}));
  EXPECT_TRUE(gemm_is_right(
      {.m = 80, .n = 48, .k = 160, .type = Type::kE5m2, .b_type = Type::kE4m3, .d = kColumnMajor}));
}

TEST_P(GemmTest, PaddingOfTheOutputSurvives) {
  // Rows that end inside a vector of 16 bytes, with strides that are and are not multiples of one.
  for (const int64_t padding : {3, 11, 4})
    EXPECT_TRUE(gemm_is_right({.batch = 2,
                               .m = 130,
                               .n = 77,
                               .k = 64,
                               .d_type = Type::kF16,
                               .b = kColumnMajor,
                               .d = {.padding = padding, .gap = 8}}));
  EXPECT_TRUE(gemm_is_right({.m = 130, .n = 128, .k = 64, .d = {.padding = 32}}));
}

TEST_P(GemmTest, PaddingOfTheInputsIsNotSummed) {
  EXPECT_TRUE(gemm_is_right({.m = 61, .n = 45, .k = 37, .a = {.padding = 3}, .b = {.padding = 3}}));
  EXPECT_TRUE(gemm_is_right({.m = 61,
                             .n = 45,
                             .k = 37,
                             .a = {.is_column_major = true, .padding = 3},
                             .b = {.is_column_major = true, .padding = 11}}));
  EXPECT_TRUE(gemm_is_right({.m = 61,
                             .n = 45,
                             .k = 37,
                             .type = Type::kS8,
                             .d_type = Type::kS32,
                             .a = {.padding = 11},
                             .b = {.is_column_major = true, .padding = 11}}));
}

TEST_P(GemmTest, NegativeZeroAndStepping) {
  EXPECT_TRUE(gemm_is_right({.batch = 3,
                             .m = 40,
                             .n = 56,
                             .k = 72,
                             .a = {.reversed = kRows | kBatch},
                             .b = {.reversed = kRows},
                             .d = {.reversed = kRows | kBatch}}));
  EXPECT_TRUE(gemm_is_right({.m = 40,
                             .n = 56,
                             .k = 72,
                             .type = Type::kF32,
                             .a = {.reversed = kCols},
                             .b = {.reversed = kCols},
                             .d = {.reversed = kCols}}));
  EXPECT_TRUE(gemm_is_right({.m = 40, .n = 56, .k = 72, .a = {.repeated = kRows}, .b = {.repeated = kRows}}));
  EXPECT_TRUE(gemm_is_right({.m = 40,
                             .n = 56,
                             .k = 72,
                             .a = {.step = 2},
                             .b = {.is_column_major = true, .step = 3},
                             .d = {.step = 2}}));
}

TEST_P(GemmTest, SizesOfOne) {
  EXPECT_TRUE(gemm_is_right({.m = 1, .n = 1, .k = 1}));
  EXPECT_TRUE(gemm_is_right({.m = 1, .n = 1, .k = 5000}));
  EXPECT_TRUE(gemm_is_right({.m = 136, .n = 72, .k = 1}));
  EXPECT_TRUE(gemm_is_right({.batch = 1, .m = 136, .n = 1, .k = 1, .type = Type::kF32}));
}

TEST_P(GemmTest, MatrixByVectorAndVectorByMatrix) {
  const EpilogueCase epilogue = {.c = TermCase{}, .row_scale = TermCase{}, .col_scale = TermCase{}};
  for (const Storage& matrix : {kRowMajor, kColumnMajor}) {
    EXPECT_TRUE(gemm_is_right({.m = 1304, .n = 1, .k = 1200, .a = matrix, .epilogue = epilogue}));
    EXPECT_TRUE(gemm_is_right({.m = 1, .n = 1304, .k = 1200, .b = matrix, .epilogue = epilogue}));
  }
}

TEST_P(GemmTest, AFewRowsOrColumns) {
  const EpilogueCase epilogue = {.is_in_place = true, .bias = column_bias()};
  for (const Type type : {Type::kF32, Type::kS8}) {
    for (const Storage& order : {kRowMajor, kColumnMajor}) {
      for (const auto& [m, n] : {std::pair{55, 5}, {7, 2080}}) {
        EXPECT_TRUE(gemm_is_right({.batch = 2,
                                   .m = m,
                                   .n = n,
                                   .k = 1111,
                                   .type = type,
                                   .d_type = sum_type(type),
                                   .a = order,
                                   .b = order,
                                   .epilogue = epilogue}));
      }
    }
  }
}

TEST_P(GemmTest, AnEmptyOutputIsLeftAlone) {
  EXPECT_TRUE(gemm_is_right({.m = 0, .n = 8, .k = 8}));
  EXPECT_TRUE(gemm_is_right({.m = 8, .n = 0, .k = 8, .epilogue = {.bias = column_bias()}}));
  EXPECT_TRUE(gemm_is_right({.batch = 0, .m = 8, .n = 8, .k = 8}));
}

TEST_P(GemmTest, AnEmptySumIsZero) {
  EXPECT_TRUE(gemm_is_right({.m = 130, .n = 72, .k = 0}));
  EXPECT_TRUE(gemm_is_right(
      {.batch = 2,
       .m = 9,
       .n = 7,
       .k = 0,
       .type = Type::kS8,
       .epilogue = {.beta = 2, .c = TermCase{}, .bias = column_bias(), .activation = Activation::kReLU}}));
}

TEST_P(GemmTest, EitherInputMayServeAWholeBatch) {
  EXPECT_TRUE(gemm_is_right({.batch = 5, .m = 72, .n = 40, .k = 88, .a = {.gap = 24}, .b = {.gap = 5}}));
  EXPECT_TRUE(gemm_is_right({.batch = 5, .m = 72, .n = 40, .k = 88, .a = {.broadcast = kBatch}}));
  EXPECT_TRUE(gemm_is_right({.batch = 5, .m = 72, .n = 40, .k = 88, .b = {.repeated = kBatch}}));
  EXPECT_TRUE(gemm_is_right(
      {.batch = 5, .m = 72, .n = 40, .k = 88, .a = {.broadcast = kBatch}, .b = {.broadcast = kBatch}}));
}

TEST_P(GemmTest, ABatchOf65536) {
  EXPECT_TRUE(gemm_is_right({.batch = 65536, .m = 8, .n = 8, .k = 8, .d_type = Type::kF16}));
  EXPECT_TRUE(gemm_is_right(
      {.batch = 70001, .m = 3, .n = 2, .k = 5, .type = Type::kF32, .epilogue = {.col_scale = TermCase{}}}));
}

// With so few tiles and so long a sum, every device splits k. The bias must then be added once, along the
// right axis.
TEST_P(GemmTest, SplitKWithBias) {
  const EpilogueCase epilogue = {.alpha = 0.5F, .bias = column_bias(), .activation = Activation::kReLU};
  EXPECT_TRUE(gemm_is_right({.m = 72, .n = 136, .k = 32776, .epilogue = epilogue, .values = Values::kWhole}));
  EXPECT_TRUE(gemm_is_right({.batch = 3,
                             .m = 40,
                             .n = 24,
                             .k = 20001,
                             .type = Type::kS8,
                             .d_type = Type::kS32,
                             .b = kColumnMajor,
                             .epilogue = {.is_in_place = true, .bias = column_bias(Type::kS32)}}));
}

TEST_P(GemmTest, EightRowsByALargeSquare) {
  EXPECT_TRUE(gemm_is_right({.m = 8, .n = 8192, .k = 8192, .values = Values::kWhole}));
  EXPECT_TRUE(gemm_is_right({.m = 8, .n = 8192, .k = 8192, .d_type = Type::kF16, .b = kColumnMajor}));
}

TEST_P(GemmTest, AVeryLongSum) {
  EXPECT_TRUE(gemm_is_right({.m = 128, .n = 128, .k = 262144, .a = kColumnMajor, .values = Values::kWhole}));
}

TEST_P(GemmTest, VeryManyRows) {
  EXPECT_TRUE(gemm_is_right({.m = 262144, .n = 128, .k = 128, .d_type = Type::kF16, .b = kColumnMajor}));
}

TEST_P(GemmTest, SeveralWavesOfTiles) {
  EXPECT_TRUE(gemm_is_right({.m = 3072, .n = 2048, .k = 768, .d_type = Type::kF16}));
}

// Sums that only grow show up any that is kept in too few bits, as fp8's would be without their trips to
// fp32.
TEST_P(GemmTest, LongSumsOfPositiveTermsKeepTheirPrecision) {
  for (const auto [type, math] : precisions()) {
    EXPECT_TRUE(gemm_is_right({.m = 64,
                               .n = 64,
                               .k = 4096,
                               .type = type,
                               .d_type = sum_type(type),
                               .math = math,
                               .b = kColumnMajor,
                               .values = Values::kPositive}));
  }
}

TEST_P(GemmTest, SumsOfS8WrapAround) {
  EXPECT_TRUE(gemm_is_right({.m = 4,
                             .n = 8,
                             .k = 600000,
                             .type = Type::kS8,
                             .d_type = Type::kS32,
                             .b = kColumnMajor,
                             .values = Values::kPositive}));
}

}  // namespace
}  // namespace warpfuse::linalg
