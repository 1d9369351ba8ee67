// What a GPU would run, checked with no GPU.
#include <set>

#include "examples.h"
#include "field/cuda/optimizer_programs.h"
#include "field/optimizer_plan.h"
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

class OptimizerCompileTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(OptimizerCompileTest);

TEST_P(OptimizerCompileTest, EveryPassCompilesCleanly) {
  std::vector<cuda::Program> programs;
  std::set<std::string> texts;
  for (const auto& [name, optimizer] : example_optimizers()) {
    for (const cuda::Program& program : programs_of(optimizer)) {
      if (texts.insert(program.text).second) programs.push_back(program);
    }
  }
  for (const cuda::Cubin& cubin : compile(programs))
    EXPECT_THAT(cubin.log, ::testing::HasSubstr(" 0 bytes stack frame"));
  // Adam has two: with a schedule and without.
  EXPECT_EQ(texts.size(), std::variant_size_v<optim::OptimizerPass::Rule> + 1);
}

}  // namespace
}  // namespace warpfuse::field
