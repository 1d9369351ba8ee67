#include "measure/aggregate.h"

#include <gmock/gmock.h>

#include "measure/registry.h"

namespace warpfuse::measure {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Aggregate kMean{"mean", Aggregate::Kind::kGeometricMean, {"a", "b"}};
const Aggregate kWorst{"worst", Aggregate::Kind::kWorst, {"a", "b"}};

Result result(const char* name, double value, const char* variant = "") {
  return {.name = name,
          .variant = variant,
          .unit = "x",
          .estimate = Estimate{value, value / 2, value * 2},
          .verified = true};
}

TEST(Aggregate, CombinesItsMembersForEachVariant) {
  const std::vector results = {result("a", 4), result("a", 1, "other"), result("c", 0.1), result("b", 1),
                               result("b", 1, "other")};
  const std::vector<Result> means = kMean.of(results, 0);
  ASSERT_EQ(means.size(), 2);
  EXPECT_THAT(means[0].estimate.value(), FieldsAre(DoubleEq(2), DoubleEq(1), DoubleEq(4)));
  EXPECT_EQ(means[1].estimate.value().value, 1);
  const Result worst = kWorst.of(results, 0).at(0);
  EXPECT_THAT(worst.estimate.value(), FieldsAre(1, 0.5, 2));
  EXPECT_EQ(worst.note, "b");
  EXPECT_EQ(worst.verified, true);
}

TEST(Aggregate, NeverLeavesOutAMember) {
  EXPECT_THAT(kMean.of(std::vector{result("a", 4)}, 0), IsEmpty());
  Result other_unit = result("b", 1);
  other_unit.unit = "TFLOP/s";
  for (const Result& member : {Result{.name = "b", .unit = "x", .verified = false}, other_unit}) {
    const Result mean = kMean.of(std::vector{result("a", 4), member}, 0).at(0);
    EXPECT_EQ(mean.verified, false);
    EXPECT_FALSE(mean.estimate);
    EXPECT_THAT(mean.error, HasSubstr("b "));
  }
}

TEST(Aggregate, BringsItsMembersOntoACodePath) {
  Registry registry;
  for (const char* name : {"a", "b", "c"}) registry.add({.name = name});
  registry.add_aggregate(kMean);
  EXPECT_THAT(registry.select({"mean/sm_80"}),
              ElementsAre(Field(&Benchmark::name, "a/sm_80"), Field(&Benchmark::name, "b/sm_80")));
  EXPECT_THAT(registry.select_aggregates({"mean/sm_80"}).at(0).members, ElementsAre("a/sm_80", "b/sm_80"));
  EXPECT_THAT(registry.select_aggregates({"a", "b"}), IsEmpty());
}

}  // namespace
}  // namespace warpfuse::measure
