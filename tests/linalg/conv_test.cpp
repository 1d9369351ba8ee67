#include "fixtures.h"

namespace warpfuse::linalg {
namespace {

class ConvTest : public ProductTest {};
WARPFUSE_ON_EVERY_BACKEND(ConvTest);

TEST_P(ConvTest, EveryPrecision) {
  for (const auto [type, math] : precisions()) {
    EXPECT_TRUE(conv_is_right({.images = 3,
                               .height = 9,
                               .width = 7,
                               .channels = 48,
                               .filters = 40,
                               .stepping = kSameSize,
                               .type = type,
                               .d_type = sum_type(type),
                               .math = math}));
  }
}

TEST_P(ConvTest, ALayerOfAGoNetwork) {
  EXPECT_TRUE(conv_is_right({.images = 8,
                             .height = 19,
                             .width = 19,
                             .channels = 192,
                             .filters = 192,
                             .stepping = kSameSize,
                             .d_type = Type::kF16,
                             .epilogue = {.alpha = unit_alpha(Type::kF16, 9 * 192),
                                          .is_in_place = true,
                                          .bias = column_bias(),
                                          .row_scale = TermCase{Type::kF16},
                                          .col_scale = TermCase{},
                                          .activation = Activation::kMish}}));
}

TEST_P(ConvTest, NinetyChannels) {
  EXPECT_TRUE(conv_is_right({.images = 2,
                             .height = 19,
                             .width = 19,
                             .channels = 90,
                             .filters = 90,
                             .stepping = kSameSize,
                             .d_type = Type::kF16}));
  EXPECT_TRUE(
      conv_is_right({.channels = 90, .stepping = kSameSize, .a = {.padding = 6}, .b = {.padding = 6}}));
}

TEST_P(ConvTest, FewChannels) {
  EXPECT_TRUE(conv_is_right({.images = 2,
                             .height = 30,
                             .width = 33,
                             .channels = 3,
                             .filters = 64,
                             .window = {7, 7},
                             .stepping = {.stride = {2, 2}, .padding = {3, 3}}}));
  EXPECT_TRUE(conv_is_right({.channels = 1,
                             .filters = 1,
                             .window = {5, 3},
                             .stepping = {.padding = {1, 2}, .dilation = {1, 2}},
                             .type = Type::kF32}));
}

TEST_P(ConvTest, EachSideHasItsOwnStepping) {
  for (const int64_t channels : {64, 5}) {
    EXPECT_TRUE(conv_is_right({.images = 2,
                               .height = 17,
                               .width = 23,
                               .channels = channels,
                               .window = {2, 4},
                               .stepping = {.stride = {3, 2}, .padding = {0, 3}, .dilation = {2, 3}}}));
  }
}

TEST_P(ConvTest, OneByOneFilters) {
  EXPECT_TRUE(conv_is_right({.images = 4, .channels = 72, .filters = 24, .window = {1, 1}}));
  EXPECT_TRUE(conv_is_right({.images = 4, .channels = 72, .window = {1, 1}, .stepping = {.stride = {2, 2}}}));
}

TEST_P(ConvTest, WindowsThatHoldOnlyPadding) {
  EXPECT_TRUE(
      conv_is_right({.images = 2, .height = 2, .width = 1, .channels = 64, .stepping = {.padding = {5, 4}}}));
}

// Past what Hopper's copies of patches can describe.
TEST_P(ConvTest, VeryLargeStepping) {
  EXPECT_TRUE(conv_is_right({.height = 40,
                             .width = 300,
                             .channels = 64,
                             .window = {3, 2},
                             .stepping = {.stride = {9, 17}, .padding = {1, 140}, .dilation = {1, 290}}}));
}

TEST_P(ConvTest, AFilterAsLargeAsTheImage) {
  EXPECT_TRUE(conv_is_right({.images = 5,
                             .height = 19,
                             .width = 19,
                             .channels = 64,
                             .window = {19, 19},
                             .epilogue = {.bias = column_bias()},
                             .values = Values::kWhole}));
}

TEST_P(ConvTest, ViewsOfLargerArrays) {
  EXPECT_TRUE(conv_is_right({.images = 3,
                             .channels = 64,
                             .stepping = kSameSize,
                             .d_type = Type::kF16,
                             .a = {.padding = 8, .gap = 16, .line_gap = 24},
                             .d = {.padding = 8}}));
  EXPECT_TRUE(conv_is_right({.images = 3,
                             .stepping = kSameSize,
                             .a = {.misalignment = 1, .reversed = kWidth},
                             .b = {.line_gap = 1, .reversed = kHeight | kWidth},
                             .d = {.padding = 1, .misalignment = 1}}));
}

TEST_P(ConvTest, ChannelsFirstInMemory) {
  EXPECT_TRUE(conv_is_right(
      {.images = 2, .stepping = kSameSize, .a = kColumnMajor, .b = kColumnMajor, .d = kColumnMajor}));
}

// Both make the images a batch of products.
TEST_P(ConvTest, GapsBetweenOutputImagesAndABiasForEachImage) {
  EXPECT_TRUE(conv_is_right({.images = 3, .channels = 64, .stepping = kSameSize, .d = {.gap = 40}}));
  EXPECT_TRUE(conv_is_right({.images = 3,
                             .height = 19,
                             .width = 19,
                             .channels = 64,
                             .stepping = kSameSize,
                             .epilogue = {.bias = TermCase{.storage = {.broadcast = kHeight | kWidth}}}}));
}

TEST_P(ConvTest, OutputsAndTermsWhosePixelsAreNotEvenlySpaced) {
  for (const int64_t gap : {0, 48}) {
    EXPECT_TRUE(conv_is_right({.images = 3,
                               .channels = 64,
                               .stepping = kSameSize,
                               .d = {.gap = gap, .line_gap = 32},
                               .epilogue = {.c = TermCase{},
                                            .bias = TermCase{.storage = {.broadcast = kImages | kHeight}},
                                            .row_scale = TermCase{}}}));
  }
}

// A GPU takes these by position.
TEST_P(ConvTest, ManySmallImagesWithTermsGapsAndPackedPixels) {
  for (const int64_t gap : {0, 48}) {
    const TermCase bias = {.storage = {.broadcast = gap == 0 ? kHeight | kWidth : kImages}};
    EXPECT_TRUE(conv_is_right(
        {.images = 1020,
         .height = 2,
         .width = 3,
         .channels = gap == 0 ? 64 : 42,
         .stepping = kSameSize,
         .d_type = Type::kF16,
         .a = {.gap = gap},
         .d = {.gap = gap},
         .epilogue = {.c = TermCase{}, .bias = bias, .row_scale = TermCase{}, .col_scale = TermCase{}}}));
  }
}

TEST_P(ConvTest, EmptyArrays) {
  EXPECT_TRUE(conv_is_right({.images = 0}));
  EXPECT_TRUE(conv_is_right({.filters = 0}));
  EXPECT_TRUE(conv_is_right({.channels = 0, .epilogue = {.bias = column_bias()}}));
  EXPECT_TRUE(
      conv_is_right({.height = 0, .stepping = {.padding = {2, 0}}, .epilogue = {.bias = column_bias()}}));
}

}  // namespace
}  // namespace warpfuse::linalg
