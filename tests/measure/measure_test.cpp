#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "measure/registry.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

using ::testing::ElementsAre;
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

std::vector<std::string> selected(const std::vector<std::string>& patterns) {
  Registry registry;
  for (const char* name : {"a/x/2^1", "a/y/2^1", "a/y/cpu", "b/x/2^2"}) registry.add({.name = name});
  std::vector<std::string> names;
  for (const Benchmark& benchmark : registry.select(patterns)) names.push_back(benchmark.name);
  return names;
}

TEST(Registry, SelectsByShellPatterns) {
  EXPECT_EQ(selected({}).size(), 4);
  EXPECT_THAT(selected({"a/*"}), ElementsAre("a/x/2^1", "a/y/2^1", "a/y/cpu"));
  EXPECT_THAT(selected({"b/*", "?/x/2^[12]"}), ElementsAre("b/x/2^2", "a/x/2^1"));
  EXPECT_THROW(selected({"a/*", "c/*"}), ConfigError);
}

TEST(Registry, ALastComponentChoosesTheCodePath) {
  EXPECT_THAT(selected({"a/*/sm_75"}), ElementsAre("a/x/2^1/sm_75", "a/y/2^1/sm_75"));
  EXPECT_THAT(selected({"a/*/cpu"}), ElementsAre("a/y/cpu"));
  EXPECT_THAT(selected({"b/x/2^2/cpu"}), ElementsAre("b/x/2^2/cpu"));
}

Result run_with(const std::vector<Check>& checks) {
  struct Counting final : Workload {
    explicit Counting(std::vector<Check> verdict) : checks(std::move(verdict)) {}
    void run(int64_t call) override { EXPECT_EQ(call, calls++); }
    std::vector<Check> verify() override { return checks; }

    std::vector<Check> checks;
    int64_t calls = 0;
  };
  const auto prepare = [&](const Stream& /*stream*/, uint32_t /*seed*/) {
    return std::make_unique<Counting>(checks);
  };
  return run({.name = "count/cpu", .unit = "calls/s", .work_per_call = 7, .prepare = prepare},
             Device({"cpu"}), 0);
}

TEST(Run, GivesWorkPerSecond) {
  const Result result = run_with({{"sum", 0.5, 1}});
  EXPECT_DOUBLE_EQ(result.speed.value().value, 7 / result.call_seconds);
}

TEST(Run, GivesNoSpeedWithoutAPassedCheck) {
  EXPECT_FALSE(run_with({{"sum", 0.5, 1}, {"product", 2, 1}}).speed);
  EXPECT_FALSE(run_with({{"sum", NAN, 1}}).speed);
  EXPECT_FALSE(run_with({}).speed);
}

}  // namespace
}  // namespace warpfuse::measure
