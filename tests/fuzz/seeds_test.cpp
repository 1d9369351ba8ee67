// Keeps the fuzzers' targets working in a build that has no libFuzzer.
#include <gtest/gtest.h>

#include <random>

#include "fuzz/target.h"

namespace warpfuse::fuzz {
namespace {

using FuzzTarget = ::testing::TestWithParam<const Target*>;

TEST_P(FuzzTarget, TakesItsSeedsAndSurvivesDamageToThem) {
  constexpr int kTrials = 8;
  const Target& target = *GetParam();
  const std::vector<std::string> seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  std::seed_seq name(target.name.begin(), target.name.end());
  std::mt19937 random(name);
  for (const std::string& seed : seeds) {
    SCOPED_TRACE(::testing::PrintToString(seed.substr(0, 200)));
    ASSERT_FALSE(seed.empty());
    EXPECT_NO_THROW(target.read(seed));
    for (int trial = 0; trial < kTrials; ++trial) {
      std::string changed = seed;
      changed[random() % seed.size()] = static_cast<char>(random());
      EXPECT_NO_THROW(target.accepts(changed));
      EXPECT_NO_THROW(target.accepts(seed.substr(0, random() % seed.size())));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, ::testing::ValuesIn(targets()),
                         [](const auto& test) { return test.param->name; });

}  // namespace
}  // namespace warpfuse::fuzz
