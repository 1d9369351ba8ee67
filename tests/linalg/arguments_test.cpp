#include <gmock/gmock.h>

#include "linalg/problem.h"

namespace warpfuse::linalg {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Starts with valid arguments for a test to spoil. No check reads an element.
class ArgumentsTest : public ::testing::Test {
 protected:
  Array array(std::initializer_list<int64_t> shape, Type type = Type::kF16) {
    return dense(&cells_.at(kRoom * used_++), type, shape);
  }

  template <class Failure = ShapeError, class Arguments>
  static void expect_refusal(const Arguments& arguments, const std::string& message) {
    EXPECT_THAT([&] { product_of(arguments); }, ThrowsMessage<Failure>(HasSubstr(message)));
  }

  static constexpr size_t kRoom = 256;
  std::vector<float> cells_ = std::vector<float>(32 * kRoom);
  size_t used_ = 0;
  Gemm gemm_ = {array({2, 3}), array({3, 5}), array({2, 5})};
  Conv2d conv_ = {array({2, 7, 6, 4}), array({5, 3, 2, 4}), array({2, 5, 5, 5})};
};

TEST_F(ArgumentsTest, RanksMustFit) {
  expect_refusal(Gemm{array({3}), gemm_.b, gemm_.d}, "gemm: A has 1 axes, but needs 2 to 3");
  expect_refusal(Gemm{gemm_.a, array({1, 1, 3, 5}), gemm_.d}, "gemm: B has 4 axes, but needs 2 to 3");
  expect_refusal(Conv2d{array({7, 6, 4}), conv_.filters, conv_.output},
                 "conv2d: the input (N, H, W, C) has 3 axes, but needs 4");
  gemm_.epilogue.row_scale = array({2, 1});
  expect_refusal(gemm_, "row_scale has 2 axes, but needs 0 to 1");
  EXPECT_THROW(array({1, 1, 1, 1, 1}), ShapeError);
}

TEST_F(ArgumentsTest, SizesAreNeitherNegativeNorAbsurd) {
  expect_refusal(Gemm{array({-2, 3}), gemm_.b, gemm_.d}, "A is -2x3, but no size may be negative");
  expect_refusal(Gemm{array({1LL << 40, 1LL << 40}), gemm_.b, gemm_.d}, "spans more than 2^56 elements");
  gemm_.b.stride[0] = INT64_MIN;
  expect_refusal(gemm_, "B is 3x5, and spans more than 2^56 elements");
}

TEST_F(ArgumentsTest, AddressesMustBeUsable) {
  gemm_.b.data = reinterpret_cast<const char*>(cells_.data()) + 1;
  expect_refusal(gemm_, "B's address is no multiple of its elements' 2 bytes");
  gemm_.b.data = nullptr;
  expect_refusal(gemm_, "B is 3x5, but its data is null");
  EXPECT_NO_THROW(product_of(Gemm{{.type = Type::kF16, .rank = 2, .shape = {2, 0}},
                                  {.type = Type::kF16, .rank = 2, .shape = {0, 5}},
                                  gemm_.d}));
}

TEST_F(ArgumentsTest, FactorsMustFitEachOther) {
  expect_refusal(Gemm{gemm_.a, array({4, 5}), gemm_.d}, "gemm: A is 2x3, so B needs 3 rows but has 4");
  expect_refusal(Gemm{gemm_.a, array({5, 3}), gemm_.d}, "has 5; is B transposed?");
  expect_refusal(Gemm{array({4, 2, 3}), array({6, 3, 5}), array({4, 2, 5})},
                 "A is a batch of 4 and B one of 6; they must be equal, or one of them 1");
}

TEST_F(ArgumentsTest, TheOutputHasTheResultsShape) {
  expect_refusal(Gemm{gemm_.a, gemm_.b, array({5, 2})}, "D is 5x2, but the result is 2x5");
  expect_refusal(Gemm{array({4, 2, 3}), gemm_.b, gemm_.d}, "D is 2x5, but the result is 4x2x5");
  conv_.stepping.stride = {2, 1};
  expect_refusal(conv_, "conv2d: the output is 2x5x5x5, but the result is 2x3x5x5");
}

TEST_F(ArgumentsTest, TheOutputOverlapsNeitherItselfNorAFactor) {
  Gemm in_place = gemm_;
  in_place.b.data = static_cast<uint16_t*>(in_place.d.data) + 9;
  expect_refusal(in_place, "D overlaps an input, which would be overwritten while it is read");
  gemm_.d.stride[1] = 0;
  expect_refusal(gemm_, "D has stride 0 on axis 1, so its elements overlap");
}

TEST_F(ArgumentsTest, ATermIsTheOutputItselfOrApartFromIt) {
  gemm_.epilogue.c = gemm_.d;
  EXPECT_NO_THROW(product_of(gemm_));
  gemm_.epilogue.bias = dense(gemm_.d.data, Type::kF16, {5});
  expect_refusal(gemm_, "gemm: bias overlaps D, but is not the very same view; copy it");
}

TEST_F(ArgumentsTest, FactorsHaveOneType) {
  gemm_.b.type = Type::kF32;
  expect_refusal<ConfigError>(gemm_, "gemm: the inputs are f16 and f32; convert one to the other's type");
  conv_.input.type = conv_.filters.type = Type::kS32;
  expect_refusal<ConfigError>(conv_, "conv2d: inputs cannot be s32; convert them to s8 or f32");
}

TEST_F(ArgumentsTest, TermsMustBroadcast) {
  gemm_.epilogue = {.bias = array({2})};
  expect_refusal(gemm_, "bias is 2, which does not fit a result of 2x5: it has 2 values where that has 5");
  gemm_.epilogue = {.c = array({5, 5})};
  expect_refusal(gemm_, "C is 5x5, which does not fit a result of 2x5: it has 5 values where that has 2");
  gemm_.epilogue = {.row_scale = array({5})};
  expect_refusal(gemm_,
                 "row_scale is 5, which does not fit a result of 2x5: it has 5 values where that has 2");
  conv_.epilogue = {.col_scale = array({4})};
  expect_refusal(conv_, "col_scale is 4, which does not fit a result of 2x5x5x5");
}

TEST_F(ArgumentsTest, ScalarsBroadcastToEverything) {
  gemm_.epilogue = {.c = array({}), .bias = array({}), .row_scale = array({}), .col_scale = array({})};
  for (const std::optional<Layout>& term : product_of(gemm_).problem.terms)
    EXPECT_EQ(term, (Layout{.type = Type::kF16, .is_aligned = true}));
}

TEST_F(ArgumentsTest, GroupedConvolutionsAreRefusedByName) {
  conv_.filters = array({5, 3, 2, 2});
  expect_refusal(conv_, "so they have 4 and 2 channels");
  expect_refusal(conv_, "grouped convolutions are not supported");
}

TEST_F(ArgumentsTest, SteppingHasLimits) {
  const auto stepping = [&](const Stepping& given) {
    return Conv2d{conv_.input, conv_.filters, conv_.output, given};
  };
  expect_refusal(stepping({.stride = {1, 0}}), "a stride is 0, but may be 1 to 2^30");
  expect_refusal(stepping({.padding = {-1, 0}}), "a padding is -1, but may be 0 to 2^30");
  expect_refusal(stepping({.dilation = {1LL << 31, 1}}), "a dilation is 2147483648, but may be 1 to 2^30");
  expect_refusal(stepping({.padding = {0, 1 << 30}}), "a side of the padded input is 2147483654");
  expect_refusal(stepping({.dilation = {4, 1}}),
                 "the filters span 9 pixels of height, but the padded input has only 7");
  expect_refusal(stepping({.dilation = {1, 6}}),
                 "the filters span 7 pixels of width, but the padded input has only 6");
  expect_refusal(Conv2d{conv_.input, array({5, 0, 2, 4}), conv_.output}, "a side of the filters is 0");
  expect_refusal(Conv2d{array({1, 1, 1, 1LL << 31}), array({1, 1, 1, 1LL << 31}), conv_.output},
                 "the number of channels is 2147483648");
}

TEST_F(ArgumentsTest, AConvolutionIsCutNoFinerThanItsOutputNeeds) {
  using Batches = std::vector<std::pair<int64_t, int64_t>>;
  const auto batches_and_rows = [&](int64_t image_stride, int64_t line_stride) {
    conv_.output.stride = {image_stride, line_stride, 5, 1};
    Batches all;
    for_each_product(conv_,
                     [&](const Product& part) { all.emplace_back(part.problem.batch, part.problem.m); });
    return all;
  };
  EXPECT_EQ(batches_and_rows(125, 25), (Batches{{1, 50}}));
  EXPECT_EQ(batches_and_rows(130, 25), (Batches{{2, 25}}));
  EXPECT_EQ(batches_and_rows(150, 30), (Batches{{10, 5}}));
  EXPECT_EQ(batches_and_rows(160, 30), (Batches{{5, 5}, {5, 5}}));
}

TEST_F(ArgumentsTest, AConvolutionsShapeIsKnownBeforehand) {
  EXPECT_THAT(conv2d_shape(array({8, 224, 200, 3}), array({64, 7, 3, 3}), {{2, 3}, {3, 0}, {1, 4}}),
              ElementsAre(8, 112, 64, 64));
}

TEST_F(ArgumentsTest, AColumnMajorOutputTransposesTheProblem) {
  gemm_.d = array({5, 2}).transposed();
  const auto [problem, operands] = product_of(gemm_);
  EXPECT_EQ(std::tuple(problem.m, problem.n, problem.d.col_stride), std::tuple(5, 2, 1));
  EXPECT_EQ(operands.a, gemm_.b.data);
}

TEST(NamesTest, AreFoundInEitherCaseAndOtherwiseListed) {
  EXPECT_EQ(type_named("BF16"), Type::kBf16);
  EXPECT_EQ(type_named("e5m2"), Type::kE5m2);
  EXPECT_EQ(math_named("3xTF32"), Math::kTf32x3);
  EXPECT_EQ(activation_named("Tanh"), Activation::kTanh);
  EXPECT_EQ(name_of(Activation::kMish), "mish");
  EXPECT_THAT([] { math_named("fp64"); },
              ThrowsMessage<ConfigError>(HasSubstr("unknown math 'fp64'; use one of fp32, tf32, 3xtf32")));
}

}  // namespace
}  // namespace warpfuse::linalg
