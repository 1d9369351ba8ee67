// Plans and compiles a GPU's products with no GPU, and reads ptxas's reports.
#include <random>

#include "linalg/bench/case_names.h"
#include "linalg/cuda/forecast.h"
#include "linalg/cuda/programs.h"
#include "support/compiler.h"

namespace warpfuse::linalg {
namespace {

constexpr int kSms = 132;

Problem named(const std::string& name) { return problem_of(case_named(name).value().subject); }

Route hopper_route(const Problem& problem) { return {cuda::arch_named("sm_90"), problem}; }

TEST(Routes, PackOnlyWhatTheKernelCannotRead) {
  for (const auto& [name, packs_a, packs_b] : {std::tuple{"gemm/f16/64x64x64", false, false},
                                               {"gemm/f16/64x64x64/row-b", false, false},
                                               {"gemm/f16/63x63x64", false, false},
                                               {"gemm/f16/64x64x63/row-b", true, false},
                                               {"gemm/s8/64x64x64/row-b", false, true},
                                               {"gemm/f32/64x64x64/row-b", false, false},
                                               {"gemm/3xtf32/64x64x64", true, true},
                                               {"conv/f16/19x19x96/2", false, false},
                                               {"conv/f16/19x19x90/2", true, true}}) {
    const Route route = hopper_route(named(name));
    EXPECT_EQ(std::pair(route.a.is_packed, route.b.is_packed), std::pair(packs_a, packs_b)) << name;
  }
  EXPECT_TRUE(hopper_route(named("conv/f16/19x19x90/2")).gathers);
}

TEST(Routes, PiecesFitTheWorkspaceAndBeginAtChunks) {
  std::mt19937 random(1);
  const auto size = [&](int most_bits) {
    return 1 + static_cast<int64_t>(random() % (1U << random() % (most_bits + 1)));
  };
  for (int trial = 0; trial < 500; ++trial) {
    const Problem problem{.batch = size(8),
                          .m = size(20),
                          .n = size(20),
                          .k = size(24),
                          .a = {Type::kF32, 1, 1, 3},
                          .b = {Type::kF32, 1, 3, 1},
                          .math = static_cast<Math>(trial % 3)};
    const Route route = hopper_route(problem);
    const ProductPrograms programs(route, ranked_tilings(route, kSms).front());
    const Sizes piece = programs.piece;
    EXPECT_LE(route.packing(Side::kA, piece).bytes() + route.packing(Side::kB, piece).bytes() +
                  (programs.parts > 1 ? programs.parts * Route::sums_bytes(piece) : 0),
              kMaxWorkspaceBytes)
        << to_string(problem);
    for (const auto axis : {&Sizes::m, &Sizes::n, &Sizes::k})
      EXPECT_TRUE(piece.*axis == route.whole().*axis || piece.*axis % kChunkBytes == 0) << to_string(problem);
  }
}

measure::Waves untuned_waves(const std::string& name) {
  const Route route = hopper_route(named(name));
  return waves_of(route, ranked_tilings(route, kSms).front(), kSms);
}

TEST(Forecasts, FillTheGpuWithArithmetic) {
  for (const char* name : {"gemm/f16/3072x2048x768", "gemm/f16/2176x2176x2176"})
    EXPECT_LT(untuned_waves(name).tail_share(), 0.15) << name;
}

// Half the SMs keep memory busy, and leave room for the next kernel to start.
TEST(Forecasts, SpreadAFewLongSumsOverHalfTheGpuAtLeast) {
  for (const char* name : {"gemm/f16/128x128x262144", "gemm/f16/16x4096x4096"})
    EXPECT_GT(untuned_waves(name).count(), 0.45) << name;
}

TEST(Forecasts, GoByPositionWhereImagesFillTheTiles) {
  for (const char* arch : {"sm_86", "sm_90"}) {
    for (const auto& [name, goes] : {std::pair{"conv/f16/19x19x256/256", true},
                                     {"conv/f16/2x3x64/1020", true},
                                     {"conv/f16/19x19x256/16", false},
                                     {"conv/f16/19x19x256/130", false},
                                     {"gemm/f16/4096x4096x4096", false}})
      EXPECT_EQ(best_route(cuda::arch_named(arch), named(name), kSms).coverage.has_value(), goes)
          << name << arch;
  }
}

class ProductCompileTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(ProductCompileTest);

TEST_P(ProductCompileTest, NoWarningsSpillsOrSerialisedWgmma) {
  std::vector<std::string> names = {
      "gemm/f16-bias-relu/3072x2048x768", "gemm/f16-bias-gelu/4095x4095x4095/row-b",
      "gemm/f16-bias/128x128x262144",     "gemm/f16/16x4096x4096",
      "gemm/s8/4096x4096x4096/row-b",     "gemm/f32/4096x4096x4096",
      "conv/f16-bias-mish/19x19x256/256", "conv/f16/19x19x90/1"};
  if (arch().sm >= 80)
    names.insert(names.end(),
                 {"gemm/bf16/4096x4096x4096", "gemm/tf32/4096x4096x4096", "gemm/3xtf32/2048x2048x2048"});
  if (arch().sm >= 89) names.emplace_back("gemm/e4m3/4096x4096x4096");
  std::vector<cuda::Program> programs;
  for (const std::string& name : names)
    std::ranges::move(product_programs(arch(), kSms, named(name)), std::back_inserter(programs));
  expect_no_spills(programs);
}

}  // namespace
}  // namespace warpfuse::linalg
