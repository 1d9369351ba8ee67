// The GPU's plans, which need neither a GPU nor a compiler.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "field/bench/benchmarks.h"
#include "field/cuda/chunks.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/layered_plan.h"

namespace warpfuse::field {
namespace {

using rc::gen::inRange;

/// Over the whole range from the first case on.
int any(int low, int high) { return *rc::gen::resize(100, inRange(low, high + 1)); }

cuda::Arch any_arch() {
  return cuda::arch_named(*rc::gen::element("sm_75", "sm_80", "sm_86", "sm_90", "sm_120"));
}

GridPlan grid_plan(const EncodingLayout& layout, const cuda::Arch& arch) {
  return {layout, layout.parts.front(), {FeatureType::kTiles, Precision::kFp16}, arch, {true, true}};
}

// Follows what each slot holds: the inputs of some layer or, as a negative number, their deltas.
RC_GTEST_PROP(Plan, EveryStepFitsAndFindsWhatItReads, ()) {
  const cuda::Arch arch = any_arch();
  const NetworkConfig network{any(1, 128), any(0, 30),
                              *rc::gen::element(Activation::kReLU, Activation::kSine), Activation::kNone,
                              any(0, 1) == 1};
  const ModelLayout layout({IdentityConfig{}, network}, any(1, 128), any(1, 128));
  const PassKind kind{.is_training = any(0, 1) == 1, .input_gradient = any(0, 1) == 1};
  RC_ASSERT(!obstacle_to_fusing(layout, arch, kind));
  const FusedPlan plan(layout, arch, kind);
  const int n_layers = static_cast<int>(layout.layers.size());

  std::map<int, int> held = {{kFeatureSlot, 0}};
  int trained_from = n_layers;
  for (const Step& step : plan.fused) {
    const auto& [first, shape, shared_bytes, checkpoints] = step.segment;
    RC_ASSERT(shared_bytes <= arch.shared_bytes_each(shape.blocks_per_sm));
    RC_ASSERT(shape.threads() * shape.blocks_per_sm <= arch.threads_per_sm);
    RC_ASSERT(held.at(step.input_slot) == first);
    RC_ASSERT(shape.ends_network() == (first + shape.n_layers == n_layers));
    if (step.trains) {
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

RC_GTEST_PROP(Plan, PaddedSegmentsReachEveryParameterOnceAndInOrder, ()) {
  const NetworkConfig network{.n_neurons = any(1, 100), .n_hidden_layers = any(0, 6), .bias = true};
  const ModelLayout layout({IdentityConfig{}, network}, any(1, 40), any(1, 70));
  int64_t next_weight = 0;
  int64_t next_bias = layout.n_weights;
  for (const auto& [first, shape, shared_bytes, checkpoints] : plan_training({layout, any_arch()}, false)) {
    bool in_order = true;
    for (int i = 0; i < shape.weights_before(shape.n_layers); ++i) {
      const int weight = shape.unpadded_weight(i);
      if (weight >= 0) in_order &= layout.layers[first].first_param + weight == next_weight++;
    }
    for (int i = 0; i < shape.biases_before(shape.n_layers); ++i) {
      const int bias = shape.unpadded_bias(i);
      if (bias >= 0) in_order &= layout.layers[first].first_bias + bias == next_bias++;
    }
    RC_ASSERT(in_order);
  }
  RC_ASSERT(next_weight == layout.n_weights);
  RC_ASSERT(next_bias == layout.n_network_params);
}

LayeredPlan any_layered_plan() {
  const auto side = [] { return any(0, 1) == 0 ? any(1, 9) : any(1, 600); };
  const NetworkConfig network{side(), any(0, 6), any(0, 1) == 0 ? Activation::kReLU : Activation::kSine,
                              Activation::kNone, any(0, 1) == 1};
  Config config{IdentityConfig{}, network};
  config.precision = std::array{Precision::kFp16, Precision::kBf16, Precision::kFp32}[any(0, 2)];
  const int order = any(0, 2);
  return {ModelLayout(config, side(), side()),
          any_arch(),
          {.is_training = order > 0, .input_gradient = order > 0, .is_second_order = order == 2}};
}

RC_GTEST_PROP(Plan, NoLayerOverwritesRowsThatAreStillNeeded, ()) {
  const LayeredPlan plan = any_layered_plan();
  std::vector<Range> needed = {{0, plan.feature_rows}};
  const auto write = [&](Range rows) {
    RC_ASSERT(rows.end() <= plan.n_rows());
    for (const Range& kept : needed) RC_ASSERT(rows.first >= kept.end() || rows.end() <= kept.first);
    if (!plan.kind.is_training) needed.clear();
    needed.push_back(rows);
  };
  for (int layer = 0; layer <= plan.last(); ++layer) {
    const linalg::Problem forward = plan.problem(kForward, layer, 1);
    write({plan.outputs_row(layer), forward.m * bytes_of(forward.d.type) / bytes_of(plan.type)});
    if (forward.terms[linalg::kScale] || (layer == plan.last() && plan.kind.is_training))
      write({plan.deltas_row(layer), forward.m});
  }
  if (plan.needs(kBiasGradient, 0)) write({plan.ones_row(), 1});
}

RC_GTEST_PROP(Plan, LayersAreMultipliedWhereTheyLieAndFitTheirKernels, ()) {
  const LayeredPlan plan = any_layered_plan();
  const int n_samples = any(1, static_cast<int>(plan.chunk_samples()));
  for (int layer = 0; layer <= plan.last(); ++layer) {
    for (const Role role : {kForward, kBackward, kWeightGradient, kBiasGradient}) {
      if (!plan.needs(role, layer)) continue;
      const auto& [route, tiling] = plan.multipliers.at(plan.multiplier_of[layer][role]);
      const linalg::Problem problem = plan.problem(role, layer, n_samples);
      RC_ASSERT(!route.a.is_packed && !route.b.is_packed);
      RC_ASSERT(route.a.is_k_major == (role != kBackward));
      RC_ASSERT(route.b.is_k_major == (role != kForward && role != kBackward));
      RC_ASSERT(problem.m <= route.problem.m && problem.n <= route.problem.n && problem.k <= route.problem.k);
    }
  }
}

RC_GTEST_PROP(Plan, SlicesTileTheirLevelsWithinSharedMemory, ()) {
  const cuda::Arch arch = any_arch();
  const GridConfig config{.n_levels = any(1, 16),
                          .n_features_per_level = 1 << any(0, 3),
                          .log2_hashmap_size = any(4, 20),
                          .base_resolution = any(2, 40),
                          .per_level_scale = 1.4F};
  const EncodingLayout layout(config, any(1, 4));
  const GridPlan plan = grid_plan(layout, arch);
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
  const int64_t limit = int64_t{128} << any(0, 23);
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
  const GridPlan plan = grid_plan(layout, cuda::arch_named("sm_90"));
  EXPECT_EQ(plan.levels_gathered_in_shared, 0);  // the first takes 360,000 bytes
  EXPECT_EQ(plan.levels_cached_in_l1, 4);
}

TEST(Plan, CopiesNoLevelThatWouldReadPastACallersTable) {
  const auto gathered = [](int n_levels) {
    const EncodingLayout layout(GridConfig{GridType::kTiled, Interpolation::kLinear, n_levels, 1, 19, 3}, 2);
    return GridPlan(layout, layout.parts.front(), {}, cuda::arch_named("sm_90"), {.features = true})
        .levels_gathered_in_shared;
  };
  EXPECT_EQ(gathered(3), 2);  // of 9 floats each
  EXPECT_EQ(gathered(4), 4);
}

TEST(Plan, ASmallNetworkIsOneKernelWithNoWorkspace) {
  const NamedModel model = standard_models().front();
  const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
  const FusedPlan plan(layout, cuda::arch_named("sm_90"), {.is_training = true, .loss = Loss::kL2});
  EXPECT_EQ(plan.fused.size(), 1);
  EXPECT_EQ(plan.feature_words + plan.hidden_slots, 0);
}

TEST(Plan, NamesALayerThatIsTooLarge) {
  const ModelLayout layout({OneBlobConfig{64}, {128, 1}}, 4, 3);
  const PassKind backward{.is_training = true, .input_gradient = true};
  EXPECT_EQ(obstacle_to_fusing(layout, cuda::arch_named("sm_86"), backward), std::nullopt);
  EXPECT_THAT(obstacle_to_fusing(layout, cuda::arch_named("sm_75"), backward),
              ::testing::Optional(::testing::HasSubstr("256 inputs and 128 outputs")));
}

}  // namespace
}  // namespace warpfuse::field
