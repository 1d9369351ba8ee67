#include <gtest/gtest.h>

#include "go/bench/rules_benchmarks.h"
#include "measure/harness.h"

namespace warpfuse::go {
namespace {

TEST(RulesBench, RunsAndChecksItsResults) {
  measure::Registry registry;
  register_rules_benchmarks(registry);
  measure::Harness harness({.seconds = 0.02});
  for (const char* name : {"go/features/cpu", "go/moves/cpu"}) {
    const measure::Result result = harness.run({"", registry.select({name}).at(0), Device({"cpu"})});
    EXPECT_EQ(result.verified, true) << name;
    EXPECT_TRUE(result.estimate) << name;
  }
}

TEST(RulesBench, MiddleGamesFollowTheirSeed) {
  const std::vector<Position> games = middle_games(20, 13, 9, 1), again = middle_games(20, 13, 9, 1);
  const std::vector<Position> others = middle_games(20, 13, 9, 2);
  for (size_t i = 0; i < games.size(); ++i) {
    EXPECT_EQ(games[i].key(), again[i].key());
    EXPECT_NE(games[i].key(), others[i].key());
    EXPECT_FALSE(games[i].is_over());
    EXPECT_LT(games[i].board().cells(Color::kNone).count(), 13 * 9 - 15);
  }
}

}  // namespace
}  // namespace warpfuse::go
