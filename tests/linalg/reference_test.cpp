// The judges are judged: float64's values against sums done by hand, its bounds against faults that they must
// catch and arithmetic that they must allow, and trials against stray and missing stores.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fixtures.h"
#include "linalg/number_types.h"

namespace warpfuse::linalg {
namespace {

using ::testing::HasSubstr;

TEST(Float64ProductTest, AGemmByHand) {
  const float a[] = {1, 2, 3, 4};
  const float b[] = {5, 6, 7, 8};
  const float by_row[] = {10, 100};
  const float by_col[] = {2, 3};
  const Gemm gemm = {dense(a, Type::kF32, {2, 2}),
                     dense(b, Type::kF32, {2, 2}),
                     {.rank = 2, .shape = {2, 2}},
                     {.alpha = 0.5F,
                      .beta = -1,
                      .c = dense(a, Type::kF32, {2, 2}),
                      .bias = dense(b, Type::kF32, {2}),
                      .row_scale = dense(by_row, Type::kF32, {2}),
                      .col_scale = dense(by_col, Type::kF32, {2})}};
  EXPECT_EQ(float64_element(gemm, {1, 0}).value, 0.5 * 100 * 2 * (3 * 5 + 4 * 7) - 3 + 5);
  EXPECT_EQ(float64_element(gemm, {0, 1}).value, 0.5 * 10 * 3 * (1 * 6 + 2 * 8) - 2 + 6);
}

TEST(Float64ProductTest, AConvolutionByHand) {
  const float image[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const float filter[] = {1, 10, 100, 1000};
  const Conv2d conv = {dense(image, Type::kF32, {1, 3, 3, 1}),
                       dense(filter, Type::kF32, {1, 2, 2, 1}),
                       {.rank = 4, .shape = {1, 2, 1, 1}},
                       {.stride = {2, 1}, .padding = {1, 0}, .dilation = {1, 2}}};
  EXPECT_EQ(float64_element(conv, {0, 0, 0, 0}).value, 3100);
  EXPECT_EQ(float64_element(conv, {0, 1, 0, 0}).value, 9764);
}

double keep_bits(double x, int bits) {
  return x == 0 ? 0
                : std::ldexp(std::round(std::ldexp(x, bits - 1 - std::ilogb(x))), std::ilogb(x) + 1 - bits);
}

/// Each instruction lines the sum and its `width` terms up on the largest, and keeps `bits` bits of each.
double truncating_sum(std::span<const double> terms, size_t width, int bits) {
  const auto chop = [](double x, double largest, int kept) {
    const double quantum = largest == 0 ? 1 : std::ldexp(1, std::ilogb(largest) + 1 - kept);
    return std::trunc(x / quantum) * quantum;
  };
  double sum = 0;
  for (size_t first = 0; first < terms.size(); first += width) {
    const auto group = terms.subspan(first, std::min(width, terms.size() - first));
    double largest = std::abs(sum);
    for (const double term : group) largest = std::max(largest, std::abs(term));
    sum = chop(sum, largest, bits);
    for (const double term : group) sum += chop(term, largest, bits);
    sum = chop(sum, sum, std::min(bits, 24));
  }
  return sum;
}

struct Dot {
  std::vector<double> a;
  std::vector<double> b;

  /// The products, of factors with `bits` significant bits.
  std::vector<double> terms(int bits = 24) const {
    std::vector<double> products(a.size());
    std::ranges::transform(a, b, products.begin(),
                           [&](double x, double y) { return keep_bits(x, bits) * keep_bits(y, bits); });
    return products;
  }
};

/// Of random dot products, the share for which the bound admits what `compute` makes.
double admitted_share(Precision precision, int64_t k, Values values,
                      const std::function<double(const Dot&)>& compute) {
  const int64_t count = std::clamp<int64_t>(100000 / k, 20, 1000);
  const Device device({"cpu"});
  std::mt19937 random(k);
  TestArray a(device, precision.type, {count, 1, k}, {});
  TestArray b(device, precision.type, {count, k, 1}, {});
  a.randomise(values, random);
  b.randomise(values, random);
  const Gemm gemm = {a.on_host(), b.on_host(), {.rank = 3, .shape = {count, 1, 1}}, {}, precision.math};
  double admitted = 0;
  for (int64_t i = 0; i < count; ++i) {
    Dot dot;
    for (int64_t j = i * k; j < (i + 1) * k; ++j) {
      dot.a.push_back(load_number(precision.type, gemm.a.data, j));
      dot.b.push_back(load_number(precision.type, gemm.b.data, j));
    }
    admitted += float64_element(gemm, {i}).admits(static_cast<float>(compute(dot))) ? 1 : 0;
  }
  return admitted / static_cast<double>(count);
}

TEST(Float64ProductTest, TheBoundAllowsTheArithmeticOfEveryDevice) {
  const auto in_floats = [](const Dot& dot) {
    float sum = 0;
    for (const double term : dot.terms()) sum += static_cast<float>(term);
    return sum;
  };
  const auto in_runs = [](const Dot& dot) {
    const std::vector<double> terms = dot.terms();
    float sum = 0;
    for (size_t first = 0; first < terms.size(); first += 128)
      sum += static_cast<float>(truncating_sum(
          std::span(terms).subspan(first, std::min<size_t>(128, terms.size() - first)), 32, 14));
    return sum;
  };
  for (const Values values : {Values::kUniform, Values::kPositive, Values::kWhole}) {
    for (const int64_t k : {1, 3, 40, 304, 4096}) {
      SCOPED_TRACE(k);
      EXPECT_EQ(admitted_share({Type::kF32}, k, values, in_floats), 1);
      EXPECT_EQ(admitted_share({Type::kF16}, k, values,
                               [](const Dot& dot) { return truncating_sum(dot.terms(), 8, 25); }),
                1);
      EXPECT_EQ(admitted_share({Type::kF32, Math::kTf32}, k, values,
                               [](const Dot& dot) { return truncating_sum(dot.terms(11), 4, 25); }),
                1);
      EXPECT_EQ(admitted_share({Type::kE4m3}, k, values, in_runs), 1);
    }
  }
}

TEST(Float64ProductTest, TheBoundCatchesAMissingTerm) {
  const auto all_but_one = [](const Dot& dot) {
    const std::vector<double> terms = dot.terms();
    return std::reduce(terms.begin() + 1, terms.end());
  };
  for (const Precision& precision : kPrecisions)
    EXPECT_LT(admitted_share(precision, 304, Values::kUniform, all_but_one), 0.3) << name_of(precision.type);
  EXPECT_LT(admitted_share({Type::kF16}, 8192, Values::kUniform, all_but_one), 0.3);
  EXPECT_LT(admitted_share({Type::kE4m3}, 32768, Values::kWhole, all_but_one), 0.7);
}

TEST(Float64ProductTest, TheBoundCatchesLostPrecision) {
  const auto in_tf32 = [](const Dot& dot) {
    const std::vector<double> terms = dot.terms(11);
    return std::reduce(terms.begin(), terms.end());
  };
  EXPECT_LT(admitted_share({Type::kF32}, 1024, Values::kUniform, in_tf32), 0.3);
  EXPECT_LT(admitted_share({Type::kF32, Math::kTf32x3}, 304, Values::kUniform, in_tf32), 0.5);
  EXPECT_EQ(admitted_share({Type::kE4m3}, 4096, Values::kPositive,
                           [](const Dot& dot) { return truncating_sum(dot.terms(), 32, 14); }),
            0);
}

TEST(TrialTest, FindsOneStrayOrMissingStoreInALargeOutput) {
  const Stream stream(Device({"cpu"}));
  Context context(stream.device());
  Trial trial(stream, GemmCase{.m = 500, .n = 400, .k = 500, .d = {.padding = 1}});
  const auto verdict_after_copying = [&](int64_t from, int64_t to) {
    return std::string(trial
                           .check([&](const Gemm& gemm) {
                             context.gemm(stream, gemm);
                             static_cast<float*>(gemm.d.data)[to] = static_cast<float*>(gemm.d.data)[from];
                           })
                           .message());
  };
  EXPECT_EQ(verdict_after_copying(0, 0), "");
  EXPECT_THAT(verdict_after_copying(0, 400), HasSubstr("byte 1600 from the output's start changed"));
  EXPECT_THAT(verdict_after_copying(0, -1), HasSubstr("byte -4 from"));
  EXPECT_THAT(verdict_after_copying(400, 401 * 123 + 45), HasSubstr("[123, 45] is"));
  EXPECT_THAT(verdict_after_copying(0, 401 * 499 + 399), HasSubstr("[499, 399] is"));
}

}  // namespace
}  // namespace warpfuse::linalg
