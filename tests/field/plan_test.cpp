// The GPU's plans, which need neither a GPU nor a compiler.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "field/bench/benchmarks.h"
#include "field/cuda/chunks.h"
#include "field/cuda/pass_plan.h"

namespace warpfuse::field {
namespace {

using rc::gen::inRange;

/// Over the whole range from the first case on.
int any(int low, int high) { return *rc::gen::resize(100, inRange(low, high + 1)); }

cuda::Arch any_arch() {
  return cuda::arch_named(*rc::gen::element("sm_75", "sm_80", "sm_86", "sm_90", "sm_120"));
}

// Follows what each slot holds: the inputs of some layer or, as a negative number, their deltas.
RC_GTEST_PROP(Plan, EveryStepFitsAndFindsWhatItReads, ()) {
  const cuda::Arch arch = any_arch();
  const ModelLayout layout({IdentityConfig{}, {16 * any(1, 8), any(0, 30)}}, any(1, 128), any(1, 128));
  const PassKind kind{.is_training = any(0, 1) == 1, .input_gradient = any(0, 1) == 1};
  const PassPlan plan(layout, arch, kind);
  const int n_layers = static_cast<int>(layout.layers.size());

  std::map<int, int> held = {{kFeatureSlot, 0}};
  int trained_from = n_layers;
  for (const Step& step : plan.fused) {
    const auto& [first, shape, shared_bytes, checkpoints] = step.segment;
    RC_ASSERT(shared_bytes <= arch.shared_bytes_each(shape.blocks_per_sm));
    RC_ASSERT(shape.threads() * shape.blocks_per_sm <= arch.threads_per_sm);
    RC_ASSERT(held.at(step.input_slot) == first);
    RC_ASSERT(shape.ends_network() == (first + shape.n_layers == n_layers));
    if (step.program.name == "train") {
      RC_ASSERT(first + shape.n_layers == trained_from);
      if (!shape.ends_network()) RC_ASSERT(held.at(step.output_slot) == -trained_from);
      held[step.input_slot] = -first;
      trained_from = first;
    }
    for (int layer = 0, slot = step.output_slot; layer < shape.n_layers; ++layer) {
      if ((checkpoints >> layer & 1) == 0) continue;
      RC_ASSERT(slot < plan.hidden_slots);
      RC_ASSERT(slot != step.input_slot);
      held[slot++] = first + layer + 1;
    }
  }
  RC_ASSERT((kind.is_training ? trained_from == 0 : plan.fused.back().segment.shape.ends_network()));
}

RC_GTEST_PROP(Plan, SlicesTileTheirLevelsWithinSharedMemory, ()) {
  const cuda::Arch arch = any_arch();
  const GridConfig config{.n_levels = any(1, 16),
                          .n_features_per_level = 1 << any(0, 3),
                          .log2_hashmap_size = any(4, 20),
                          .base_resolution = any(2, 40),
                          .per_level_scale = 1.4F};
  const EncodingLayout layout(config, any(1, 4));
  const GridPlan plan(layout, Owner::kModel, arch);
  RC_ASSERT(std::max(plan.gather_shared_bytes, plan.scatter_shared_bytes) <= arch.shared_bytes_per_block);

  std::vector<uint32_t> covered(plan.levels_scattered_in_shared);
  for (const auto& [level, first, count] : plan.slices) {
    RC_ASSERT(first == covered.at(level));
    RC_ASSERT(kGridScratchBytes + 4 * int64_t{count} * config.n_features_per_level <=
              plan.scatter_shared_bytes);
    covered[level] += count;
  }
  for (size_t level = 0; level < covered.size(); ++level)
    RC_ASSERT(covered[level] == layout.parts[0].levels[level].n_entries);
}

RC_GTEST_PROP(Plan, ChunksCoverTheBatch, ()) {
  const int64_t limit = int64_t{1024} << any(0, 20);
  const int64_t n_samples = any(0, 40) * limit + any(1, 5000);
  int64_t done = 0;
  for_each_chunk(n_samples, limit, [&](const Range& chunk) {
    RC_ASSERT(chunk.first == done);
    RC_ASSERT(chunk.count > 0 && chunk.count <= limit);
    done += chunk.count;
  });
  RC_ASSERT(done == n_samples);
}

TEST(Plan, GathersInSharedMemoryOnlyWhatFitsWhenLevelsShrink) {
  const EncodingLayout layout(GridConfig{.n_levels = 4, .base_resolution = 300, .per_level_scale = 0.5F}, 2);
  const GridPlan plan(layout, Owner::kModel, cuda::arch_named("sm_90"));
  EXPECT_EQ(plan.levels_gathered_in_shared, 0);  // the first takes 360,000 bytes
  EXPECT_EQ(plan.levels_cached_in_l1, 4);
}

TEST(Plan, ASmallNetworkIsOneKernelWithNoWorkspace) {
  const NamedModel model = standard_models().front();
  const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
  const PassPlan plan(layout, cuda::arch_named("sm_90"), {.is_training = true, .loss = Loss::kL2});
  EXPECT_EQ(plan.fused.size(), 1);
  EXPECT_EQ(plan.feature_cols + plan.hidden_slots, 0);
}

TEST(Plan, NamesALayerThatIsTooLarge) {
  const ModelLayout layout({OneBlobConfig{64}, {128, 1}}, 4, 3);
  const PassKind backward{.is_training = true, .input_gradient = true};
  EXPECT_NO_THROW(PassPlan(layout, cuda::arch_named("sm_86"), backward));
  EXPECT_THAT([&] { PassPlan(layout, cuda::arch_named("sm_75"), backward); },
              ::testing::ThrowsMessage<ConfigError>(::testing::HasSubstr("256 inputs and 128 outputs")));
}

}  // namespace
}  // namespace warpfuse::field
