#include <gmock/gmock.h>

#include "fixtures.h"

namespace warpfuse::linalg {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr GemmCase kSmall = {
    .m = 136, .n = 72, .k = 64, .epilogue = {.alpha = 2, .beta = 3, .c = TermCase{}}};
// Few tiles and a long sum, which needs a workspace.
constexpr GemmCase kSplit = {.m = 72, .n = 136, .k = 32768, .values = Values::kWhole};

class ContextTest : public ProductTest {
 protected:
  template <class Case>
  ::testing::AssertionResult check_in(Context& context, Trial<Case>& trial) const {
    return trial.check([&](const auto& arguments) { run(context, stream(), arguments); });
  }

  template <class Case>
  void check_replays(const Case& given) const {
    Context context(device());
    Trial trial(stream(), given);
    ASSERT_TRUE(check_in(context, trial));
    const Graph graph(stream(), [&](const Stream& recording) { run(context, recording, trial.arguments()); });
    for (int replay = 0; replay < 2; ++replay)
      EXPECT_TRUE(trial.check([&](const auto&) { graph.replay(stream()); }));
  }
};
WARPFUSE_ON_EVERY_BACKEND(ContextTest);

TEST_P(ContextTest, ALaterCallTakesNewArraysAndScalarsAndAllocatesNothing) {
  GemmCase other = kSmall;
  other.epilogue.alpha = -0.5F;
  other.epilogue.beta = 0.25F;
  other.seed = 2;
  Trial first(stream(), kSmall);
  Trial second(stream(), other);
  ASSERT_EQ(first.problem(), second.problem());
  Context context(device());
  EXPECT_TRUE(check_in(context, first));
  const int64_t allocations = device().allocation_count();
  EXPECT_TRUE(check_in(context, second));
  EXPECT_TRUE(check_in(context, first));
  EXPECT_EQ(device().allocation_count(), allocations);
}

TEST_P(ContextTest, GraphsReplay) {
  check_replays(kSmall);
  check_replays(kSplit);
  check_replays(ConvCase{.channels = 64, .stepping = {.padding = {1, 1}}});
}

TEST_P(ContextTest, AGraphOutlivesTheGrowthOfTheWorkspace) {
  Context context(device());
  Trial trial(stream(), kSplit);
  ASSERT_TRUE(check_in(context, trial));
  const Graph graph(stream(), [&](const Stream& recording) { context.gemm(recording, trial.arguments()); });
  Trial larger(stream(), GemmCase{.m = 512, .n = 520, .k = 16384, .values = Values::kWhole});
  EXPECT_TRUE(check_in(context, larger));
  EXPECT_TRUE(trial.check([&](const Gemm&) { graph.replay(stream()); }));
}

// A kernel may start while the one before it drains, but must not read what that has yet to write.
TEST_P(ContextTest, AProductSeesTheOneQueuedBeforeIt) {
  constexpr int kChain = 4;
  const GemmCase given = {.m = 520,
                          .n = 264,
                          .k = 512,
                          .epilogue = {.alpha = kChain, .is_in_place = true},
                          .values = Values::kWhole};
  Context context(device());
  EXPECT_TRUE(Trial(stream(), given).check([&](Gemm gemm) {
    gemm.epilogue.alpha = 1;
    for (int link = 0; link < kChain; ++link) context.gemm(stream(), gemm);
  }));
}

TEST_P(ContextTest, APlanKeepsWithinItsWorkspaceWhateverThatHolds) {
  Trial trial(stream(), kSplit);
  EXPECT_TRUE(trial.check(*make_plan(device(), trial.problem())));
}

TEST_P(ContextTest, WorkspaceIsBoundedHoweverLargeTheProduct) {
  const int64_t limit = device().is_gpu() ? kMaxWorkspaceBytes : device().threads() * (int64_t{4} << 20);
  for (const auto [batch, m, n, k] :
       {Index{1, 1024, 1024, 1 << 24}, {1, 30001, 30001, 30001}, {1000, 200, 136, 1 << 20}}) {
    const Gemm gemm = {dense(unread_address(0), Type::kF16, {batch, m, k}),
                       dense(unread_address(1), Type::kF16, {batch, k, n}),
                       dense(unread_address(2), Type::kF32, {batch, m, n})};
    EXPECT_LE(make_plan(device(), product_of(gemm).problem)->workspace_bytes(), limit)
        << m << " x " << n << " x " << k;
  }
}

TEST_P(ContextTest, ATypeThatTheDeviceLacksIsNamed) {
  if (precisions().size() == std::size(kPrecisions)) GTEST_SKIP();
  for (const auto [type, math] : kPrecisions) {
    if (supports(device(), type, math)) continue;
    const GemmCase gemm = {.m = 16, .n = 16, .k = 32, .type = type, .math = math};
    const ConvCase conv = {.type = type, .math = math};
    const auto names_it =
        ThrowsMessage<DeviceError>(ContainsRegex(type == Type::kF32 ? "tf32|TF32"
                                                 : is_fp8(type)     ? "fp8|" + std::string(name_of(type))
                                                                    : "bf16"));
    EXPECT_THAT([&] { return gemm_is_right(gemm); }, names_it);
    EXPECT_THAT([&] { return conv_is_right(conv); }, names_it);
  }
}

TEST_P(ContextTest, AStreamOfAnotherDeviceIsRefused) {
  if (!device().is_gpu()) GTEST_SKIP();
  const Trial trial(stream(), kSmall);
  EXPECT_THAT([&] { Context(device()).gemm(Stream(Device({"cpu"})), trial.arguments()); },
              ThrowsMessage<DeviceError>(HasSubstr("the stream is on cpu, but the context is for cuda:0")));
}

}  // namespace
}  // namespace warpfuse::linalg
