#include "texture/cuda/train_tuning.h"

#include <fmt/core.h>

#include <algorithm>

#include "measure/tuning_store.h"
#include "runtime/cuda/defects.h"
#include "texture/cuda/programs.h"
#include "texture/encoder/trainer_backend.h"

namespace warpfuse::texture {
namespace {

/// For patches_per_block: as many as make one wave.
constexpr int kAutomatic = 0;

std::optional<TrainingLaunch> launch_for(const cuda::Gpu& gpu, Shape shape, int batch,
                                         const Settings& settings) {
  const auto setting = [&](const char* name) { return static_cast<int>(settings.at(name)); };
  const auto plan =
      plan_block(gpu.arch(), kTraining, shape, setting("warps"), setting("tiles"), setting("blocks_per_sm"));
  if (!plan) return std::nullopt;
  const int asked = setting("patches_per_block");
  const int each = asked != kAutomatic ? asked : ceil_div(batch, gpu.info().sm_count * plan->blocks_per_sm);
  return TrainingLaunch{*plan, ceil_div(batch, each)};
}

}  // namespace

measure::SearchSpace gpu_search_space(const Device& device, Shape shape, int batch) {
  const BlockPlan usual = usual_plan(device.gpu().arch(), kTraining, shape);
  return {.problem = fmt::format("texture training: {} fine features, {} repeats, width {}", shape.fine,
                                 shape.repeats, shape.width),
          .size = int64_t{batch} * kPatchTexels,
          .parameters = {{"warps", {4, 8, 16}},
                         {"tiles", {1, 2}},
                         {"blocks_per_sm", {1, 2}},
                         {"patches_per_block", {kAutomatic, 1, 2, 4}}},
          .defaults = {{"warps", usual.warps},
                       {"tiles", usual.tiles},
                       {"blocks_per_sm", usual.blocks_per_sm},
                       {"patches_per_block", kAutomatic}},
          .forecast = [=](const Settings& settings) -> measure::Forecast {
            const auto launch = launch_for(device.gpu(), shape, batch, settings);
            if (!launch) return {"it does not fit the registers or shared memory"};
            const int slots = device.gpu().info().sm_count * launch->plan.blocks_per_sm;
            const int turns = ceil_div(launch->blocks, slots) * (1 + ceil_div(batch, launch->blocks));
            return {.cost = static_cast<double>(turns * launch->plan.blocks_per_sm) *
                            (1 + 1.0 / launch->plan.warps)};
          },
          .compile =
              [=](const Settings& settings) {
                const cuda::Program program =
                    network_program(launch_for(device.gpu(), shape, batch, settings).value().plan);
                return cuda::first_defect(device.gpu(), {&program, 1});
              }};
}

TrainingLaunch training_launch(const Device& device, Shape shape, int batch) {
  const measure::SearchSpace space = gpu_search_space(device, shape, batch);
  const Settings settings = measure::tuned_settings(device, space).value_or(space.defaults);
  return launch_for(device.gpu(), shape, batch, settings).value();
}

}  // namespace warpfuse::texture
