#include "measure/statistics.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace warpfuse::measure {
namespace {

using ::testing::DoubleNear;
using ::testing::FieldsAre;

Estimate of_ranks(int count) {
  std::vector<double> ranks(count);
  std::iota(ranks.rbegin(), ranks.rend(), 1);
  return median_with_interval(ranks);
}

// The ranks are those of the sign test's tables.
TEST(Median, HasTheTabulatedIntervals) {
  EXPECT_THAT(of_ranks(1), FieldsAre(1, 1, 1));
  EXPECT_THAT(of_ranks(6), FieldsAre(3.5, 1, 6));
  EXPECT_THAT(of_ranks(9), FieldsAre(5, 2, 8));
  EXPECT_THAT(of_ranks(21), FieldsAre(11, 6, 16));
  EXPECT_THAT(of_ranks(100), FieldsAre(50.5, 40, 61));
}

TEST(Median, IntervalHoldsTheTruthOfASkewedDistribution) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> skewed(0, 2);  // whose median is 1
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> samples(21);
    std::ranges::generate(samples, [&] { return skewed(random); });
    const Estimate estimate = median_with_interval(samples);
    held += estimate.low <= 1 && 1 <= estimate.high ? 1 : 0;
  }
  EXPECT_GE(held, 1900);
  EXPECT_LE(held, 1980);
}

TEST(StudentT, HasTheTabulatedValues) {
  for (const auto& [degrees, bound] :
       {std::pair{1, 63.657}, {2, 9.925}, {3, 5.841}, {5, 4.032}, {11, 3.106}, {30, 2.750}})
    EXPECT_NEAR(student_t_99(degrees), bound, 5e-4) << degrees;
}

TEST(Ratio, FromLogsIsTheirMeanWithinStudentsInterval) {
  const double margin = 9.925 * 0.1 / std::sqrt(3);
  EXPECT_THAT(ratio_from_logs(std::vector{0.1, 0.2, 0.3}),
              FieldsAre(DoubleNear(std::exp(0.2), 1e-9), DoubleNear(std::exp(0.2 - margin), 1e-4),
                        DoubleNear(std::exp(0.2 + margin), 1e-4)));
}

TEST(Ratio, AVerdictNeedsCertaintyAndSize) {
  EXPECT_EQ(judge({1.02, 1.01, 1.03}, 0.005).verdict, Verdict::kFaster);
  EXPECT_EQ(judge({0.98, 0.97, 0.99}, 0.005).verdict, Verdict::kSlower);
  EXPECT_EQ(judge({1.2, 0.99, 1.4}, 0.005).verdict, Verdict::kNoDifference);
  EXPECT_EQ(judge({1.002, 1.001, 1.003}, 0.005).verdict, Verdict::kNoDifference);
}

/// 100 values near `level`, one in twenty an outlier, around a mean that wanders by `drift` and is slow to
/// return.
std::vector<double> series(std::mt19937& random, double level, double drift) {
  constexpr double kMemory = 0.97;
  std::normal_distribution normal;
  std::vector<double> values(100);
  double offset = drift * normal(random);
  for (double& value : values) {
    offset = kMemory * offset + std::sqrt(1 - kMemory * kMemory) * drift * normal(random);
    value = level * std::exp(offset + 0.01 * normal(random)) * (random() % 20 == 0 ? 3 : 1);
  }
  return values;
}

int verdicts_in_1000(Verdict verdict, double truth, double drift) {
  std::mt19937 random(1);
  int count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::vector<double> over = series(random, truth, drift);
    count += judge(ratio_of_series(over, series(random, 1, drift)), 0).verdict == verdict ? 1 : 0;
  }
  return count;
}

TEST(SeparateSeries, RarelyDifferByDriftOrOutliersAlone) {
  for (const double drift : {0.0, 0.01, 0.1})
    EXPECT_GE(verdicts_in_1000(Verdict::kNoDifference, 1, drift), 970) << drift;
}

TEST(SeparateSeries, ShowWhatIsLargerThanTheirDrift) {
  EXPECT_GE(verdicts_in_1000(Verdict::kFaster, 1.02, 0), 900);
  EXPECT_GE(verdicts_in_1000(Verdict::kSlower, 0.9, 0.01), 990);
}

TEST(Settling, TellsATrendFromNoiseAndOutliers) {
  EXPECT_TRUE(has_settled(std::vector{1.0, 1.001, 5.0, 1.0, 1.002, 0.999, 1.0, 1.001}));
  EXPECT_TRUE(has_settled(std::vector{1.0, 1.2, 0.9, 1.1, 1.25, 0.95, 1.15, 1.0}));
  EXPECT_FALSE(has_settled(std::vector{1.4, 1.35, 1.3, 1.25, 1.2, 1.15, 1.1, 1.05}));
  EXPECT_FALSE(has_settled(std::vector{2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 1.0}));
}

}  // namespace
}  // namespace warpfuse::measure
