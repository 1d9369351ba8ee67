// What a GPU would run, checked with no GPU.
#include <set>

#include "examples.h"
#include "field/cuda/optimizer_programs.h"
#include "field/optimizer_plan.h"
#include "runtime/cpu.h"
#include "runtime/cuda/kernel_cache.h"
#include "support/compiler.h"

namespace warpfuse::field {
namespace {

std::vector<cuda::Program> programs_of(const OptimizerConfig& optimizer) {
  const Stream stream(Device({"cpu"}));
  Student student(stream, plain_model(optimizer));
  float* params = student.model.device_params().data();
  return optim::optimizer_programs(
      optim::OptimizerPlan(stream, student.model, 768, {params, params, params}).passes);
}

TEST(OptimizerPlanTest, AdamIsOneLaunchAndEachAverageAnother) {
  EXPECT_EQ(programs_of({AdamConfig{}}).size(), 1);
  EXPECT_EQ(programs_of({AdamConfig{}, {ExponentialDecayConfig{}}}).size(), 1);
  EXPECT_EQ(programs_of({AdamConfig{}, {EmaConfig{}, ExponentialDecayConfig{}}}).size(), 2);
}

class OptimizerCompileTest : public testing::CompilerTest,
                             public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(For, OptimizerCompileTest, ::testing::ValuesIn(testing::compiled_archs()),
                         [](const auto& arch) { return arch.param; });

TEST_P(OptimizerCompileTest, EveryPassCompilesCleanly) {
  const cuda::Arch arch = cuda::arch_named(GetParam());
  std::vector<cuda::Program> programs;
  std::set<std::string> texts;
  for (const auto& [name, optimizer] : example_optimizers()) {
    for (const cuda::Program& program : programs_of(optimizer)) {
      if (texts.insert(program.text).second) programs.push_back(program);
    }
  }
  const cuda::KernelCache cache;
  cpu::parallel_for(cpu::available_threads(), std::ssize(programs), [&](int64_t i, int /*worker*/) {
    const cuda::Program& program = programs[i];
    const cuda::Cubin cubin = cache.find_or_compile(compiler(), program, {arch, arch.sm});
    EXPECT_THAT(cubin.log, ::testing::HasSubstr(" 0 bytes stack frame")) << program.text;
    EXPECT_THAT(cubin.log, ::testing::Not(::testing::HasSubstr("warning"))) << program.text;
  });
  // Adam has two: with a schedule and without.
  EXPECT_EQ(texts.size(), std::variant_size_v<optim::OptimizerPass::Rule> + 1);
}

}  // namespace
}  // namespace warpfuse::field
