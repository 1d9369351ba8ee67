#include "linalg/bench/benchmarks.h"

#include <gmock/gmock.h>

#include "linalg/bench/case_names.h"

namespace warpfuse::linalg {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<measure::Benchmark> select(const std::string& pattern) {
  measure::Registry registry;
  register_benchmarks(registry, {});
  return registry.select({pattern});
}

Problem problem_named(const std::string& name) { return problem_of(case_named(name).value().subject); }

TEST(Benchmarks, HaveTheUnitsOfTheirKind) {
  for (const auto& [name, unit] : {std::pair{"gemm/f16/3072x2048x768", "x cuBLAS"},
                                   {"gemm/s8/5x6x7/sm_80", "x cuBLAS"},
                                   {"gemm/f32/1024x1024x1024/cpu", "of peak"},
                                   {"gemm/f16/1024x1024x102[4]/cpu", "of peak"},
                                   {"conv/f16/19x19x256/16", "TFLOP/s"}}) {
    const measure::Benchmark benchmark = select(name).at(0);
    EXPECT_EQ(benchmark.name.ends_with("cpu") ? benchmark.unit : benchmark.unit_if_opposed(), unit) << name;
  }
  EXPECT_DOUBLE_EQ(select("conv/f16/19x19x256/16").at(0).work_per_call, 2e-12 * 16 * 19 * 19 * 256 * 256 * 9);
}

TEST(Benchmarks, AggregatesSelectTheirMembers) {
  EXPECT_EQ(select("gemm/f16/geomean").size(), 22);
  EXPECT_EQ(select("gemm/f16/worst/sm_80").size(), 22);
  for (const auto& [name, multiple] :
       {std::pair{"gemm/f16/untuned-geomean", 1}, {"gemm/f16/untuned-aligned-geomean", 8}}) {
    EXPECT_EQ(select(name).size(), 30);
    for (const measure::Benchmark& member : select(name)) {
      EXPECT_TRUE(member.is_untuned);
      const Problem problem = problem_named(member.name);
      for (const int64_t side : {problem.m, problem.n, problem.k})
        EXPECT_TRUE(side >= 64 && side <= 8192 && side % multiple == 0) << member.name;
    }
  }
}

TEST(CaseNames, SayTheWholeProblem) {
  EXPECT_EQ(problem_named("gemm/f16/5x6x7").b, (Layout{Type::kF16, 0, 7, 1, true}));
  const Problem problem = problem_named("gemm/tf32-bias-gelu/5x6x7/3/row-b/cpu");
  EXPECT_EQ(problem.a, (Layout{Type::kF32, 35, 7, 1, true}));
  EXPECT_EQ(problem.b, (Layout{Type::kF32, 42, 1, 6, true}));
  EXPECT_EQ(problem.d, (Layout{Type::kF32, 30, 6, 1, true}));
  EXPECT_EQ(problem.terms[kBias], (Layout{Type::kF32, 0, 0, 1, true}));
  EXPECT_EQ(problem.math, Math::kTf32);
  EXPECT_EQ(problem.activation, Activation::kGelu);
  EXPECT_EQ(problem_named("gemm/s8/5x6x7").d.type, Type::kS32);
}

TEST(CaseNames, ThatAreMalformedAreRefused) {
  for (const auto& [name, reason] : {std::pair{"gemm/f16/5x6", "MxNxK"},
                                     {"gemm/f16/5x6x0", "from 1"},
                                     {"gemm/f16/5x6x7/col", "MxNxK"},
                                     {"gemm/f16/5x6x7x8", "MxNxK"},
                                     {"gemm/f64/5x6x7", "fp64"},
                                     {"gemm/f16-swish/5x6x7", "silu"},
                                     {"conv/f16/19x19x256", "BATCH"},
                                     {"gemm/f16/9999999999x9999999999x9", "16 GiB"}}) {
    EXPECT_THAT([name = name] { select(name); }, ThrowsMessage<Error>(HasSubstr(reason))) << name;
  }
}

}  // namespace
}  // namespace warpfuse::linalg
