#include "linalg/number_types.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "warpfuse/linalg/array.h"

namespace warpfuse::linalg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Format {
  Type type;
  int mantissa_bits;
  int bias;
  uint16_t last_finite_code;
  double largest;
};

constexpr Format kFormats[] = {{Type::kF16, 10, 15, 0x7BFF, 65504},
                               {Type::kBf16, 7, 127, 0x7F7F, 0x1.FEp127},
                               {Type::kE4m3, 3, 7, 0x7E, 448},
                               {Type::kE5m2, 2, 15, 0x7B, 57344}};

double decoded(Type type, uint16_t code) {
  const auto byte = static_cast<uint8_t>(code);
  return bytes_of(type) == 1 ? load_number(type, &byte) : load_number(type, &code);
}

/// By the path that loops over floats take.
double rounded_as_float(Type type, float value) {
  return with_format(type,
                     [&]<class Number>(Number) -> double { return Number::decode(Number::encode(value)); });
}

TEST(NumberTypesTest, EveryFiniteCodeMeansWhatItsFormatSays) {
  for (const auto& [type, mantissa_bits, bias, last_finite_code, largest] : kFormats) {
    SCOPED_TRACE(name_of(type));
    const int sign_bit = 1 << (8 * bytes_of(type) - 1);
    for (uint16_t code = 0; code <= last_finite_code; ++code) {
      const int exponent = code >> mantissa_bits;
      const int significand = code % (1 << mantissa_bits) + (exponent > 0 ? 1 << mantissa_bits : 0);
      const double value = std::ldexp(significand, std::max(exponent, 1) - bias - mantissa_bits);
      ASSERT_EQ(decoded(type, code), value);
      ASSERT_EQ(decoded(type, code | sign_bit), -value);
    }
    EXPECT_EQ(decoded(type, last_finite_code), largest);
    EXPECT_TRUE(std::signbit(decoded(type, sign_bit)));
    EXPECT_TRUE(std::isnan(decoded(type, sign_bit - 1)));
    if (type != Type::kE4m3) {
      EXPECT_EQ(decoded(type, last_finite_code + 1), kInfinity);
    }
  }
}

TEST(NumberTypesTest, RoundsToTheNearestAndOnATieToTheEven) {
  for (const Format& format : kFormats) {
    SCOPED_TRACE(name_of(format.type));
    for (uint16_t code = 0; code < format.last_finite_code; ++code) {
      const double below = decoded(format.type, code);
      const double above = decoded(format.type, code + 1);
      const double tie = (below + above) / 2;
      const double even = code % 2 == 0 ? below : above;
      ASSERT_EQ(round_to(format.type, below), below);
      ASSERT_EQ(round_to(format.type, -tie), -even);
      // A conversion by way of float would take these for ties.
      ASSERT_EQ(round_to(format.type, std::nextafter(tie, 0)), below);
      ASSERT_EQ(round_to(format.type, std::nextafter(tie, kInfinity)), above);

      const auto float_tie = static_cast<float>(tie);
      ASSERT_EQ(rounded_as_float(format.type, float_tie), even);
      ASSERT_EQ(rounded_as_float(format.type, std::nextafter(float_tie, 0.0F)), below);
      ASSERT_EQ(rounded_as_float(format.type, -std::nextafter(float_tie, INFINITY)), -above);
    }
  }
  for (const Type type : {Type::kS8, Type::kS32}) {
    EXPECT_EQ(round_to(type, 2.5), 2);
    EXPECT_EQ(round_to(type, -3.5), -4);
    EXPECT_EQ(round_to(type, 0.51), 1);
  }
}

TEST(NumberTypesTest, WideFloatsOverflowAndTheOtherTypesSaturate) {
  const struct {
    Type type;
    float given;
    double result;
  } cases[] = {{Type::kF16, 65519, 65504},
               {Type::kF16, 65520, kInfinity},
               {Type::kF16, -1e30, -kInfinity},
               {Type::kBf16, 0x1.FFp127, kInfinity},
               {Type::kBf16, -INFINITY, -kInfinity},
               {Type::kE4m3, 470, 448},
               {Type::kE4m3, -INFINITY, -448},
               {Type::kE5m2, 62000, 57344},
               {Type::kE5m2, INFINITY, 57344},
               {Type::kS8, 127.5, 127},
               {Type::kS8, -1e9, -128},
               {Type::kS32, 3e9, INT32_MAX},
               {Type::kS32, -INFINITY, INT32_MIN}};
  for (const auto& [type, given, result] : cases) {
    EXPECT_EQ(round_to(type, given), result) << name_of(type) << " of " << given;
    EXPECT_EQ(rounded_as_float(type, given), result) << name_of(type) << " of " << given;
  }
  EXPECT_EQ(round_to(Type::kF32, 1e39), kInfinity);
}

TEST(NumberTypesTest, NanStaysButInIntegers) {
  for (const Type type : {Type::kF16, Type::kBf16, Type::kF32, Type::kE4m3, Type::kE5m2}) {
    EXPECT_TRUE(std::isnan(round_to(type, NAN))) << name_of(type);
    EXPECT_TRUE(std::isnan(rounded_as_float(type, -NAN))) << name_of(type);
  }
  EXPECT_EQ(round_to(Type::kS8, NAN), 0);
  EXPECT_EQ(round_to(Type::kS32, NAN), 0);
}

TEST(NumberTypesTest, StoresOnlyTheElementThatIsAskedFor) {
  std::array<uint16_t, 3> halves = {7, 7, 7};
  store_number(Type::kF16, halves.data(), 1, -2);
  EXPECT_EQ(halves, (std::array<uint16_t, 3>{7, 0xC000, 7}));
  EXPECT_EQ(load_number(Type::kF16, &halves[2], -1), -2);
}

}  // namespace
}  // namespace warpfuse::linalg
