// What only the CPU has: instruction sets and numbers of threads.
#include "any_case.h"
#include "fixtures.h"
#include "linalg/cpu/blocking.h"
#include "support/simd.h"

namespace warpfuse::linalg {
namespace {

Stream cpu_with(int threads) { return Stream(Device({"cpu", threads})); }

TEST(CpuProductTest, EveryInstructionSetMatchesFloat64) {
  const Stream stream = cpu_with(2);
  for (uint32_t seed = 0; seed < 12; ++seed) {
    Trial gemm(stream, any_gemm(stream.device(), ~seed));
    Trial conv(stream, any_conv(stream.device(), ~seed));
    testing::for_each_simd_target([&] {
      EXPECT_TRUE(gemm.check());
      EXPECT_TRUE(conv.check());
    });
  }
}

TEST(CpuProductTest, DotProductsMatchFloat64ForEveryBlockShape) {
  const Stream stream = cpu_with(1);
  const auto check = [&](const auto& given) {
    Trial trial(stream, given);
    const std::unique_ptr<Plan> plan = make_plan(stream.device(), trial.problem());
    EXPECT_TRUE(plan->name().starts_with("dots")) << plan->name();
    testing::for_each_simd_target([&] { EXPECT_TRUE(trial.check(*plan)); });
  };
  for (const int64_t n : {1, 2, 3, 5, 7}) {
    for (const int64_t k : {128, 143, 1030})
      check(GemmCase{.m = 9, .n = n, .k = k, .type = Type::kF32, .a = {.padding = 3, .misalignment = 1}});
  }
  check(ConvCase{.channels = 21, .filters = 2, .stepping = {.padding = {1, 1}}});
}

TEST(CpuProductTest, AFewRowsReadBWhereItLies) {
  const Stream stream = cpu_with(2);
  for (const Storage& b :
       {Storage{.padding = 5, .gap = 3, .misalignment = 1}, {.reversed = kRows}, {.broadcast = kBatch}}) {
    for (const int64_t k : {0, 1, 77}) {
      Trial trial(stream, GemmCase{.batch = 2, .m = 3, .n = 2096, .k = k, .type = Type::kF32, .b = b});
      EXPECT_TRUE(k == 0 || blocking_of(trial.problem(), Along::kColumn, 2).leaves_b_in_place);
      testing::for_each_simd_target([&] { EXPECT_TRUE(trial.check()); });
    }
  }
}

TEST(CpuProductTest, TasksForAnyNumberOfThreadsMatchFloat64AndKeepToTheirWorkspace) {
  const Stream stream = cpu_with(2);
  const auto check = [&](const auto& given) {
    Trial trial(stream, given);
    for (const int threads : {1, 3, 7, 24})
      EXPECT_TRUE(trial.check(*make_plan(Device({"cpu", threads}), trial.problem())));
  };
  const EpilogueCase epilogue = {.is_in_place = true, .bias = column_bias()};
  check(GemmCase{.m = 1100, .n = 300, .k = 600, .type = Type::kF32, .epilogue = epilogue});
  check(GemmCase{.batch = 2, .m = 101, .n = 270, .k = 9001, .a = kColumnMajor, .epilogue = epilogue});
  check(
      GemmCase{.m = 5, .n = 2100, .k = 3001, .type = Type::kS8, .d_type = Type::kS32, .epilogue = epilogue});
  check(GemmCase{.m = 3, .n = 2, .k = 300001, .b = kColumnMajor, .epilogue = epilogue});
  check(ConvCase{.channels = 333,
                 .filters = 70,
                 .window = {5, 5},
                 .stepping = {.padding = {1, 1}},
                 .epilogue = epilogue});
}

TEST(CpuProductTest, SkinnyProductsKeepEveryThreadBusy) {
  for (const int threads : {2, 12, 64}) {
    for (const auto [batch, m, n, k] : {Index{1, 8, 8192, 8192},
                                        {1, 128, 128, 262144},
                                        {1, 262144, 128, 128},
                                        {1, 8192, 1, 8192},
                                        {1, 1, 1, 1 << 24},
                                        {1, 1024, 1024, 1024},
                                        {65536, 8, 8, 8}}) {
      const Gemm gemm = {dense(unread_address(0), Type::kF32, {batch, m, k}),
                         dense(unread_address(1), Type::kF32, {batch, k, n}),
                         dense(unread_address(2), Type::kF32, {batch, m, n})};
      const double waves = make_plan(Device({"cpu", threads}), product_of(gemm).problem)->waves();
      EXPECT_GE(waves / std::ceil(waves), 0.9) << m << " x " << n << " x " << k << " on " << threads;
    }
  }
}

TEST(CpuProductTest, TheLargestSumsOfS8AreExact) {
  // Each step's sum comes close to 2^24, and the odd products would show its rounding.
  constexpr int64_t kDepth = 100001;
  const std::vector<int8_t> factors(kDepth, 127);
  int32_t sum = 0;
  const Stream stream = cpu_with(1);
  Context(stream.device())
      .gemm(stream, {dense(factors.data(), Type::kS8, {1, kDepth}),
                     dense(factors.data(), Type::kS8, {kDepth, 1}), dense(&sum, Type::kS32, {1, 1})});
  EXPECT_EQ(sum, kDepth * 127 * 127);
}

}  // namespace
}  // namespace warpfuse::linalg
