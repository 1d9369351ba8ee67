// How networks are shared out among a GPU's blocks, and the kernels that they need.
#include <gmock/gmock.h>

#include <random>

#include "runtime/cuda/kernel_cache.h"
#include "runtime/cuda/occupancy.h"
#include "samples.h"
#include "spike/engine/cuda/model_programs.h"
#include "spike/engine/cuda/teams.h"
#include "support/compiler.h"

namespace warpfuse::spike {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(TeamPlan, GivesEachTileAndPoolOneOwnerAndFitsTheGpu) {
  const cuda::Arch arch = cuda::arch_named("sm_75");
  for (const char* name : {"ra25", "choose", "bench400"}) {
    const Model model = built_in_model(name);
    Layout layout = lay_out(model, initial_weights(model, 0), {.ndata = 1});
    for (const auto& [sm_count, ndata] : {std::pair{1, 3}, {10, 1}, {40, 16}, {132, kMaxData}}) {
      SCOPED_TRACE(::testing::Message() << name << " on " << sm_count << " SMs");
      layout.sizes.ndata = ndata;
      const TeamPlan plan = plan_teams(layout, arch, sm_count);
      std::vector<int> tile_owners(layout.sizes.tiles), pool_owners(layout.sizes.pools);
      for (const LocalTile& tile : plan.tiles) ++tile_owners[tile.tile];
      for (const LocalPoolPlan& pool : plan.pools) pool_owners[pool.pool] += pool.is_first ? 1 : 0;
      EXPECT_THAT(tile_owners, Each(1));
      EXPECT_THAT(pool_owners, Each(1));

      EXPECT_EQ(plan.holds_neurons, layout.slots() <= sm_count * kMaxCycleThreads);
      const cuda::Resources resources{kCycleRegisters, plan.holds_neurons ? plan.workspace_bytes : 0};
      EXPECT_LE(plan.teams * std::ssize(plan.blocks),
                sm_count * cuda::occupancy_of(arch, resources, plan.threads).blocks_per_sm);
    }
  }
}

/// Each neuron of Hub reaches all of Wide.
Model with_a_hub() {
  return sketched_model(
      {{"Hub", "Super", {2, 2, 8, 8}}, {"Wide", "Super", {50, 50}}, {"Context", "CT", {15, 15}}},
      {{"Hub", "Wide"}, {"Wide", "Hub", "Back"}, {"Wide", "Context", "CTCtxt"}});
}

TEST(TeamPlan, ScattersTheNeuronsThatSendMost) {
  const Model model = with_a_hub();
  const Layout layout = lay_out(model, initial_weights(model, 0), {.ndata = 1});
  const TeamPlan plan = plan_teams(layout, cuda::arch_named("sm_90"), 132);
  ASSERT_GE(std::ssize(plan.blocks), layout.layers[0].tiles);
  for (const BlockPlan& block : plan.blocks) {
    EXPECT_LE(std::ranges::count_if(std::span(plan.tiles).subspan(block.first_tile, block.tiles),
                                    [&](const LocalTile& own) { return layout.tiles[own.tile].layer == 0; }),
              1);
  }
}

TEST(SpikePrograms, HaveNoNamesOfTheUsers) {
  const Model model =
      sketched_model({{"Zebra", "Input", {2, 2}}, {"Yak", "Super", {2, 2}}}, {{"Zebra", "Yak"}});
  for (const cuda::Program& program : programs_of(model, cuda::arch_named("sm_86"), 40))
    EXPECT_THAT(program.text, Not(::testing::ContainsRegex("Zebra|Yak")));
}

class SpikeCompileTest : public testing::CompilerTest {
 protected:
  /// The first `count` of the model's kernels, of which the cycles' comes first.
  void compile(const Model& model, const char* arch_name, int sm_count, size_t count) const {
    const cuda::Arch arch = cuda::arch_named(arch_name);
    const std::vector<cuda::Program> programs = programs_of(model, arch, sm_count);
    for (const cuda::Program& program : std::span(programs).first(count)) {
      const std::string log = cuda::KernelCache().find_or_compile(compiler(), program, {arch, arch.sm}).log;
      EXPECT_THAT(log, Not(HasSubstr("warning")));
      EXPECT_LE(cuda::resources_of("run_cycles", log, 0).registers, kCycleRegisters);
    }
  }
};

TEST_F(SpikeCompileTest, ANetworkTooLargeToHoldOnTuring) {
  compile(with_noise(random_model(1, 12)), "sm_75", 1, 1);
}

TEST_F(SpikeCompileTest, AnAgentAndAllRulesOnAmpere) { compile(random_agent(0), "sm_86", 40, 2); }

TEST_F(SpikeCompileTest, PredictionOnBlackwell) {
  if (!compiler().supports(120)) GTEST_SKIP() << compiler().name() << " is too old";
  compile(built_in_model("deepfsa"), "sm_120", 40, 1);
}

class SpikeArchTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(SpikeArchTest, {"sm_90"});

TEST_P(SpikeArchTest, APlainNetworkCompilesAndSpillsNothingOnHopper) {
  const std::vector<cuda::Program> programs = programs_of(built_in_model("ra25"), arch(), 132);
  if (arch().has_wgmma()) expect_no_spills(programs);
  EXPECT_LE(cuda::resources_of("run_cycles", compile(programs).front().log, 0).registers, kCycleRegisters);
}

/// With all spikes imposed nothing is chaotic, so large networks can be held to the CPU's results.
class TeamsTest : public SpikeTest {
 protected:
  void SetUp() override {
    SpikeTest::SetUp();
    if (!IsSkipped() && !device().is_gpu()) GTEST_SKIP() << "the CPU is the reference";
  }

  /// Neurons spike every 20 cycles, and up to `spread` - 1 more.
  static Network after_two_trials(const Device& device, const Model& model, int ndata, int spread) {
    Network network(device, model, initial_weights(model, 1), {.ndata = ndata});
    std::minstd_rand random(1);
    for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
      for (int datum = 0; datum < ndata; ++datum) {
        std::vector<std::vector<int>> spikes(model.layers[layer].units());
        for (std::vector<int>& cycles : spikes) {
          for (int cycle = -20;
               (cycle += 20 + static_cast<int>(random() % spread)) < model.schedule.trial_cycles();)
            cycles.push_back(cycle);
        }
        network.force_spikes(layer, datum, spikes);
      }
    }
    for (int trial = 0; trial < 2; ++trial) network.run_trial();
    return network;
  }

  void expect_the_cpus_results(Model model, int delay, int ndata, int spread = 90) const {
    for (Path& path : model.paths) path.params.delay = delay;
    Network gpu = after_two_trials(device(), model, ndata, spread),
            cpu = after_two_trials(Device({.device = "cpu"}), model, ndata, spread);
    const auto expect_close = [](const std::vector<float>& actual, const std::vector<float>& expected,
                                 const char* name) {
      int wrong = 0;
      for (size_t i = 0; i < actual.size(); ++i)
        wrong += std::abs(actual[i] - expected[i]) <= 2e-5F * (1 + std::abs(expected[i])) ? 0 : 1;
      EXPECT_EQ(wrong, 0) << name << " of " << actual.size();
    };
    for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
      SCOPED_TRACE(model.layers[layer].name);
      for (const char* name : {"GeRaw", "GePaths", "Gi", "CaD", "Burst"})
        expect_close(gpu.neuron_values(layer, name), cpu.neuron_values(layer, name), name);
      for (const char* name : {"FFAvg", "SSi", "TotalGi", "CaPAvg", "CaDMax", "CaPMaxAvgMinus"})
        expect_close(gpu.pool_values(layer, name), cpu.pool_values(layer, name), name);
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(TeamsTest);

TEST_P(TeamsTest, BlocksThatEachHaveSomeOfEveryLayer) {
  const Model model =
      sketched_model({{"A", "Super", {3, 3, 7, 7}}, {"B", "Super", {25, 27}}, {"C", "Super", {2, 2, 9, 9}}},
                     {{"A", "B"}, {"B", "A"}, {"B", "C"}, {"C", "A"}});
  expect_the_cpus_results(model, 3, 70);
  expect_the_cpus_results(model, 0, 2);
}

TEST_P(TeamsTest, VolleysFromScatteredTiles) { expect_the_cpus_results(with_a_hub(), 2, 3, 1); }

TEST_P(TeamsTest, MoreNeuronsThanThreads) {
  const Model model =
      sketched_model({{"A", "Super", {60, 60, 3, 3}}, {"B", "Super", {60, 60, 2, 5}}},
                     {{"A", "B", "Forward", "PoolOneToOne"}, {"B", "A", "Back", "PoolOneToOne"}});
  expect_the_cpus_results(model, 2, 2);
  expect_the_cpus_results(model, 1, 1);
}

}  // namespace
}  // namespace warpfuse::spike
