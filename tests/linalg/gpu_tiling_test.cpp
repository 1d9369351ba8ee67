// The tilings that a tuner or a profiler may force, beyond those that small products get by themselves.
#include <algorithm>

#include "fixtures.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace {

constexpr int kTilingShares = 6;

/// Each test takes a share of the tilings, so that processes can compile them side by side.
class TilingTest : public testing::DeviceTest,
                   public ::testing::WithParamInterface<std::tuple<std::string, int>> {
 protected:
  void SetUp() override { use_backend(std::get<0>(GetParam())); }

  /// In all shares together, at least `count` tilings, evenly spaced among all that there are.
  template <class Case>
  void check_tilings(const Case& given, int count) const {
    Trial trial(stream(), given);
    std::vector<Tiling> tilings = tilings_of(device(), trial.problem());
    std::ranges::sort(tilings);
    ASSERT_FALSE(tilings.empty());
    for (int i = std::get<1>(GetParam()); i < count; i += kTilingShares) {
      Tiling tiling = tilings[(2 * i + 1) * tilings.size() / (2 * count)];
      tiling.splits = i % 4 == 3 ? 3 : 1;
      const std::unique_ptr<Plan> plan = make_plan(device(), trial.problem(), tiling);
      EXPECT_TRUE(trial.check(*plan)) << plan->name() << " in " << tiling.splits;
    }
  }

  int many() const { return device().gpu().arch().has_wgmma() ? 24 : 6; }
};
INSTANTIATE_TEST_SUITE_P(On, TilingTest,
                         ::testing::Combine(::testing::Values("cuda", "sm_86", "sm_75"),
                                            ::testing::Range(0, kTilingShares)),
                         [](const auto& info) {
                           return std::get<0>(info.param) + "_" + std::to_string(std::get<1>(info.param));
                         });

// Every block has several tiles, and its ring of stages ends each of them at another place.
TEST_P(TilingTest, KMajorOperands) {
  check_tilings(GemmCase{.batch = 23, .m = 808, .n = 264, .k = 424, .d_type = Type::kF16, .b = kColumnMajor},
                many());
}

TEST_P(TilingTest, TransposedOperandsWithAnEpilogue) {
  check_tilings(
      GemmCase{
          .batch = 23,
          .m = 808,
          .n = 264,
          .k = 424,
          .d_type = Type::kF16,
          .a = kColumnMajor,
          .epilogue = {.c = TermCase{Type::kF16}, .bias = column_bias(), .activation = Activation::kReLU}},
      many() + 1);
}

TEST_P(TilingTest, Convolutions) {
  check_tilings(ConvCase{.images = 29,
                         .height = 21,
                         .width = 38,
                         .channels = 72,
                         .filters = 136,
                         .window = {3, 2},
                         .stepping = {.stride = {1, 2}, .padding = {2, 1}, .dilation = {2, 1}}},
                many() / 2);
}

TEST_P(TilingTest, OtherTypes) {
  for (const auto& [type, math] : {std::pair{Type::kS8, Math::kFp32},
                                   {Type::kE4m3, Math::kFp32},
                                   {Type::kF32, Math::kTf32x3},
                                   {Type::kF32, Math::kFp32}}) {
    if (!supports(device(), type, math)) continue;
    check_tilings(GemmCase{.batch = 5,
                           .m = 520,
                           .n = 300,
                           .k = 400,
                           .type = type,
                           .d_type = type == Type::kS8 ? Type::kS32 : Type::kF32,
                           .math = math},
                  kTilingShares);
  }
}

}  // namespace
}  // namespace warpfuse::linalg
