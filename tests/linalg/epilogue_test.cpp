#include <cmath>

#include "fixtures.h"
#include "linalg/number_types.h"

namespace warpfuse::linalg {
namespace {

/// Whole tiles and ragged ones, with rows that vectors can take.
GemmCase small_gemm(Type d_type, const EpilogueCase& epilogue) {
  return {.m = 133, .n = 144, .k = 24, .d_type = d_type, .epilogue = epilogue};
}

class EpilogueTest : public ProductTest {
 protected:
  /// Sends each of `values` through the epilogue, as the bias of a sum that is 0.
  void check_values(const std::vector<float>& values, Type d_type, Activation activation) const {
    const auto n = std::ssize(values);
    const std::vector<uint16_t> zeros(8 * n);
    const Buffer<uint16_t> factors(stream(), zeros);
    const Buffer<float> bias(stream(), values);
    const Buffer<std::byte> d(device(), n * bytes_of(d_type));
    const auto gemm_of = [&](const void* factor_data, const void* bias_data) {
      return Gemm{dense(factor_data, Type::kF16, {1, 8}),
                  dense(factor_data, Type::kF16, {n, 8}).transposed(),
                  dense(d.data(), d_type, {1, n}),
                  {.bias = dense(bias_data, Type::kF32, {n}), .activation = activation}};
    };
    Context context(device());
    context.gemm(stream(), gemm_of(factors.data(), bias.data()));
    const std::vector<std::byte> results = d.download(stream());
    for (int64_t i = 0; i < n; ++i) {
      const Expected expected = float64_element(gemm_of(zeros.data(), values.data()), {0, i});
      const double result = load_number(d_type, results.data(), i);
      // Adding 0 is exact, so without an activation there is one right answer.
      const bool is_right =
          (activation == Activation::kNone ? Expected{expected.value, 0, d_type} : expected).admits(result);
      ASSERT_TRUE(is_right) << name_of(activation) << "(" << values[i] << ") as " << name_of(d_type) << " is "
                            << result << ", which is off by " << result - expected.value;
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(EpilogueTest);

TEST_P(EpilogueTest, EveryActivationOverItsWholeRange) {
  std::vector<float> values = {0, NAN};
  for (int step = -30 * 16; step < 30 * 16; ++step) {
    const float magnitude = std::exp2(static_cast<float>(step) / 16);
    values.insert(values.end(), {magnitude, -magnitude});
  }
  for (const Activation activation : kActivations) check_values(values, Type::kF32, activation);
}

TEST_P(EpilogueTest, EveryOutputTypeRoundsAndSaturates) {
  std::vector<float> values = {0, NAN, INFINITY, -INFINITY, 65519, 65520, 127.5, -128.5};
  // Sixteenths hold the ties of fp8 and small integers; the other two are those of bf16 and f16.
  for (int exponent = -26; exponent < 34; ++exponent) {
    for (const float last_bits : {0.0F, 0x1p-8F, 0x3p-8F, 0x1p-11F, 0x3p-11F}) {
      for (int sixteenths = 16; sixteenths < 32; ++sixteenths) {
        const float magnitude = std::ldexp(static_cast<float>(sixteenths) / 16 + last_bits, exponent);
        values.insert(values.end(), {magnitude, -magnitude});
      }
    }
  }
  for (const Type type : kTypes) check_values(values, type, Activation::kNone);
}

TEST_P(EpilogueTest, EveryTypeInEveryRole) {
  constexpr size_t kCount = std::size(kTypes);
  for (size_t i = 0; i < kCount; ++i) {
    const auto type = [&](size_t role) { return kTypes[(i + role) % kCount]; };
    // Integers are up to 128 times as large as the others.
    const auto scale = [&](size_t role) { return is_integer(type(role)) ? 1.0F / 64 : 1.0F; };
    EXPECT_TRUE(gemm_is_right(small_gemm(type(0), {.alpha = 3 * scale(3) * scale(4) / scale(0),
                                                   .beta = -1.5F * scale(1) / scale(0),
                                                   .c = TermCase{type(1)},
                                                   .bias = column_bias(type(2)),
                                                   .row_scale = TermCase{type(3)},
                                                   .col_scale = TermCase{type(4)}})));
  }
}

TEST_P(EpilogueTest, CMayBeTheOutput) {
  const EpilogueCase epilogue = {
      .alpha = -2, .beta = 0.5F, .is_in_place = true, .activation = Activation::kGelu};
  EXPECT_TRUE(gemm_is_right(small_gemm(Type::kF16, epilogue)));
  EXPECT_TRUE(gemm_is_right({.batch = 2,
                             .m = 301,
                             .n = 275,
                             .k = 40,
                             .type = Type::kF32,
                             .d = {.is_column_major = true, .padding = 2},
                             .epilogue = epilogue}));
}

TEST_P(EpilogueTest, ABetaOfZeroIgnoresTheNansOfC) {
  Context context(device());
  EXPECT_TRUE(Trial(stream(), small_gemm(Type::kF32, {.beta = 0})).check([&](Gemm gemm) {
    gemm.epilogue.c = gemm.d;
    context.gemm(stream(), gemm);
  }));
}

TEST_P(EpilogueTest, TermsBroadcastAlongAnyAxes) {
  const auto along = [](Axes broadcast) { return TermCase{.storage = {.broadcast = broadcast}}; };
  // A scale's own last axis is kCols.
  EXPECT_TRUE(gemm_is_right(
      {.batch = 3,
       .m = 70,
       .n = 40,
       .k = 24,
       .epilogue = {
           .c = along(kBatch), .bias = along(kCols), .row_scale = along(kCols), .col_scale = along(kRows)}}));
  EXPECT_TRUE(
      gemm_is_right({.batch = 3,
                     .m = 70,
                     .n = 40,
                     .k = 24,
                     .epilogue = {.c = TermCase{Type::kF16, {.is_column_major = true, .misalignment = 1}},
                                  .bias = along(kBatch | kRows | kCols),
                                  .row_scale = TermCase{.storage = {.step = 2}},
                                  .col_scale = TermCase{.storage = {.reversed = kCols}}}}));
}

TEST_P(EpilogueTest, RequantisesS8) {
  EXPECT_TRUE(gemm_is_right({.m = 133,
                             .n = 144,
                             .k = 256,
                             .type = Type::kS8,
                             .d_type = Type::kS8,
                             .b = kColumnMajor,
                             .epilogue = {.alpha = 300 * unit_alpha(Type::kS8, 256),
                                          .bias = column_bias(Type::kS32),
                                          .col_scale = TermCase{},
                                          .activation = Activation::kReLU}}));
}

TEST_P(EpilogueTest, AnS32OutputKeepsMoreBitsThanAFloatHas) {
  EXPECT_TRUE(
      gemm_is_right({.m = 40,
                     .n = 24,
                     .k = 16384,
                     .type = Type::kS8,
                     .d_type = Type::kS32,
                     .b = kColumnMajor,
                     .epilogue = {.alpha = 3, .c = TermCase{Type::kS32}, .activation = Activation::kReLU},
                     .values = Values::kPositive}));
}

}  // namespace
}  // namespace warpfuse::linalg
