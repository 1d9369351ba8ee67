// What a GPU would run, checked with no GPU.
#include <set>

#include "go/net/backend.h"
#include "go/net/cuda/plan.h"
#include "go/net/lowering.h"
#include "go_net/samples.h"
#include "support/compiler.h"

namespace warpfuse::go {
namespace {

constexpr int kSms = 132;

TEST(GpuPlan, HasTheSameKernelsForAnyMaxBatch) {
  const Dataflow dataflow = lower(synthetic_model("b6c96"));
  const cuda::Arch arch = cuda::arch_named("sm_90");
  std::set<std::string> all;
  for (const cuda::Program& program : GpuPlan(arch, kSms, dataflow, kMaxBatch).programs)
    all.insert(program.text);
  for (const int max_batch : {1, 2, 5, 100, 256}) {
    const GpuPlan plan(arch, kSms, dataflow, max_batch);
    EXPECT_EQ(plan.classes.back().rows, max_batch * kMaxPoints);
    for (const cuda::Program& program : plan.programs)
      EXPECT_TRUE(all.contains(program.text)) << program.text;
  }
}

TEST(GpuPlan, RefusesHeadsThatABlockCannotHold) {
  const Dataflow dataflow = lower(synthetic_model(ModelShape{.value_channels = 3000}));
  EXPECT_THROW(GpuPlan(cuda::arch_named("sm_75"), kSms, dataflow, 1), DeviceError);
  EXPECT_NO_THROW(GpuPlan(cuda::arch_named("sm_86"), kSms, dataflow, 1));
}

class GoCompileTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(GoCompileTest);

// The two ends of the range of batches have every kind of block between them.
TEST_P(GoCompileTest, KernelsCompileCleanly) {
  const ModelShape transformer{
      .channels = 96, .blocks = 1, .attention = {{3, 3, 32, 32, Rotary::kFixed}}, .tip = Tip::kPointRms};
  const ModelShape pooling{.channels = 256, .blocks = 1, .pooling_blocks = {1}, .pooled_channels = 64};
  std::vector<cuda::Program> all;
  for (const ModelShape& shape : {transformer, pooling}) {
    const GpuPlan plan(arch(), kSms, lower(synthetic_model(shape)), 256);
    std::set<int> programs = {plan.unpack_program, plan.heads_program};
    for (const SizeClass* size : {&plan.classes.front(), &plan.classes.back()}) {
      for (const PlannedStep& step : size->steps) programs.insert(step.program);
    }
    for (const int index : programs) all.push_back(plan.programs[index]);
  }
  expect_no_spills(all);
}

}  // namespace
}  // namespace warpfuse::go
