// A GPU's convolutions by position, whether or not the forecast would choose that route.
#include <algorithm>
#include <random>
#include <set>

#include "any_case.h"
#include "fixtures.h"
#include "linalg/cuda/forecast.h"
#include "linalg/cuda/tiled_plan.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace {

Slide any_slide(std::mt19937& random) {
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  Slide slide{.taps = up_to(5), .stride = up_to(3), .padding = up_to(5) - 1, .dilation = up_to(3)};
  const int window = (slide.taps - 1) * slide.dilation + 1;
  slide.extent = std::max(0, window - 2 * slide.padding - 1) + up_to(12);
  slide.positions = (slide.extent + 2 * slide.padding - window) / slide.stride + 1;
  return slide;
}

TEST(Positions, TakeJustTheTapsThatFallOnTheImage) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Slide slide = any_slide(random);
    for (int position = 0; position < slide.positions; ++position) {
      const auto [first, count] = taps_on_image(slide, position);
      for (int tap = -1; tap <= slide.taps; ++tap) {
        ASSERT_EQ(tap >= first && tap < first + count,
                  tap >= 0 && tap < slide.taps && slide.holds(slide.coordinate(position, tap)))
            << trial;
      }
    }
  }
}

TEST(Positions, EachComesOnceAndWholeWindowsFirst) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const Patches patches{.y = any_slide(random), .x = any_slide(random)};
    const Interior interior = coverage_of(patches).interior;
    std::set<int> seen;
    for (int n = 0; n < patches.y.positions * patches.x.positions; ++n) {
      const auto [y, x] = interior.nth_position(patches, n);
      ASSERT_TRUE(y < patches.y.positions && x < patches.x.positions) << trial;
      ASSERT_TRUE(seen.insert(y * patches.x.positions + x).second) << trial;
      const int taps = taps_on_image(patches.y, y).count * taps_on_image(patches.x, x).count;
      ASSERT_EQ(taps == patches.y.taps * patches.x.taps, n < interior.y.count * interior.x.count) << trial;
    }
  }
}

class ByPositionTest : public ProductTest {
 protected:
  std::optional<Route> route_of(const Trial<ConvCase>& trial) const {
    return Route(device().gpu().arch(), trial.problem()).by_position();
  }

  std::vector<Tiling> tilings(const Route& route) const {
    return ranked_tilings(route, device().gpu().info().sm_count);
  }

  ::testing::AssertionResult is_right(const ConvCase& given) const {
    Trial trial(stream(), given);
    const Route route = route_of(trial).value();
    return trial.check(*make_tiled_plan(device(), route, tilings(route).front()));
  }

  void expect_many_tilings_right(const ConvCase& given) const {
    Trial trial(stream(), given);
    const Route route = route_of(trial).value();
    std::vector<Tiling> all = tilings(route);
    std::ranges::sort(all);
    const size_t count = route.engine == Engine::kWgmma ? 12 : 4;
    for (size_t i = 0; i < count; ++i) {
      Tiling tiling = all[(2 * i + 1) * all.size() / (2 * count)];
      tiling.splits = i % 4 == 3 ? 2 : 1;
      const auto plan = make_tiled_plan(device(), route, tiling);
      EXPECT_TRUE(trial.check(*plan)) << plan->name() << " in " << tiling.splits;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(On, ByPositionTest, ::testing::Values("cuda", "sm_86", "sm_75"),
                         [](const auto& info) { return info.param; });

TEST_P(ByPositionTest, EveryPrecisionThatGathers) {
  for (const auto [type, math] : precisions()) {
    if (math == Math::kTf32x3) continue;
    EXPECT_TRUE(is_right({.images = 125,
                          .height = 3,
                          .width = 4,
                          .channels = 48,
                          .filters = 24,
                          .stepping = kSameSize,
                          .type = type,
                          .d_type = sum_type(type),
                          .math = math}));
  }
}

TEST_P(ByPositionTest, NoInteriorOrOnePosition) {
  for (const auto& [height, width] : {std::pair{2, 2}, {1, 5}, {5, 1}, {1, 1}})
    EXPECT_TRUE(
        is_right({.images = 100, .height = height, .width = width, .channels = 64, .stepping = kSameSize}));
}

// The last tile of images is short.
TEST_P(ByPositionTest, ManyTilingsAndSplits) {
  expect_many_tilings_right({.images = 601,
                             .height = 7,
                             .width = 10,
                             .channels = 72,
                             .filters = 136,
                             .window = {3, 4},
                             .stepping = {.stride = {1, 2}, .padding = {3, 2}, .dilation = {2, 1}}});
}

// A band takes 256 images with lines this long, so the third is short.
TEST_P(ByPositionTest, SeveralBands) {
  expect_many_tilings_right(
      {.images = 550, .height = 1, .width = 16, .channels = 1024, .stepping = kSameSize});
}

TEST_P(ByPositionTest, RandomCasesThatCanGoSo) {
  int checked = 0;
  for (uint32_t seed = 0; checked < 12; ++seed) {
    ASSERT_LT(seed, 200);
    ConvCase given = any_conv(device(), seed);
    given.images = 48 + seed;
    Trial trial(stream(), given);
    const std::optional<Route> route = route_of(trial);
    if (!route) continue;
    EXPECT_TRUE(trial.check(*make_tiled_plan(device(), *route, tilings(*route).front()))) << "seed " << seed;
    ++checked;
  }
}

}  // namespace
}  // namespace warpfuse::linalg
