#include "field/cuda/fused_tuning.h"

#include <fmt/core.h>

#include <algorithm>

#include "field/cuda/chunks.h"
#include "field/tuning.h"
#include "measure/waves.h"
#include "runtime/cuda/defects.h"

namespace warpfuse::field {
namespace {

constexpr const char* kWarps = "warps";
constexpr const char* kTiles = "tiles";
constexpr const char* kBlocks = "blocks";
constexpr const char* kSolo = "solo";
constexpr const char* kFuseGrids = "fuse_grids";

bool is_set(const Settings& settings, const char* name) {
  return settings.contains(name) && settings.at(name) != 0;
}

/// Those of the segment that ends the network, where segments differ.
Settings untuned_settings(const FusedPlan& plan, const PassKind& kind, int64_t n_samples) {
  const bool is_fused = plan.prefers_fused(kind, n_samples);
  const std::vector<Step>& steps = is_fused ? plan.fused : plan.gathered;
  const SegmentShape& shape = std::ranges::find_if(steps, [](const Step& step) {
                                return step.segment.shape.ends_network();
                              })->segment.shape;
  const Settings all = {{kWarps, shape.warps},
                        {kTiles, shape.tiles},
                        {kBlocks, shape.blocks_per_sm},
                        {kSolo, shape.is_solo},
                        {kFuseGrids, is_fused}};
  Settings declared;
  for (const measure::Parameter& parameter : fused_parameters(plan, kind))
    declared[parameter.name] = all.at(parameter.name);
  return declared;
}

/// In the time that a fully busy SM takes for one tile of one layer. It only has to tell likely settings from
/// hopeless ones.
double forecast_cost(const std::vector<Step>& steps, int64_t n_samples, int sm_count) {
  // With this many tiles in flight, an SM is taken to wait as long as it works.
  constexpr double kTilesToHalfFill = 8;
  // Each block loads the weights, and in training adds up a gradient.
  constexpr double kBlockCost = 8;
  double cost = 0;
  for (const Step& step : steps) {
    const SegmentShape& shape = step.segment.shape;
    const int64_t pieces = ceil_div<int64_t>(n_samples, shape.block_samples());
    const auto blocks = std::min<int64_t>(shape.blocks_per_sm, ceil_div<int64_t>(pieces, sm_count));
    const measure::Waves waves{pieces, sm_count * blocks};
    const auto tiles_in_flight = static_cast<double>(blocks * shape.warps * shape.tiles);
    cost += shape.n_layers *
            (waves.whole() * (tiles_in_flight + kTilesToHalfFill) + kBlockCost * static_cast<double>(blocks));
  }
  return cost;
}

std::string defect_of(const cuda::Gpu& gpu, const std::vector<Step>& steps) {
  std::vector<cuda::Program> programs(steps.size());
  std::ranges::transform(steps, programs.begin(), &Step::program);
  return cuda::first_defect(gpu, programs);
}

}  // namespace

bool is_tunable(const ModelLayout& layout, const PassKind& kind) {
  return !layout.deterministic && !kind.is_second_order && !kind.input_gradient && !kind.skips_params;
}

std::vector<measure::Parameter> fused_parameters(const FusedPlan& plan, const PassKind& kind) {
  // Whole warpgroups, as wgmma needs.
  std::vector<measure::Parameter> parameters = {{kWarps, {4, 8, 12, 16}}};
  if (kind.is_training) {
    parameters.insert(parameters.end(), {{kTiles, {1, 2}}, {kBlocks, {1, 2, 3, 4}}, {kSolo, {0, 1}}});
  } else {
    parameters.insert(parameters.end(), {{kTiles, {1, 2, 4}}, {kBlocks, {1, 2}}});
  }
  if (!plan.fused.empty() && !plan.gathered.empty()) parameters.push_back({kFuseGrids, {0, 1}});
  return parameters;
}

Route route_for(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind,
                const FusedPlan& plan, const Settings& settings) {
  const auto value = [&](const char* name) { return static_cast<int>(settings.at(name)); };
  return plan_route(layout, arch, kind, plan.gathered.empty() || is_set(settings, kFuseGrids),
                    {value(kWarps), value(kTiles), value(kBlocks), is_set(settings, kSolo)});
}

measure::SearchSpace fused_search_space(const Device& device, const ModelLayout& layout, const PassKind& kind,
                                        const FusedPlan& plan, int64_t batch) {
  const int64_t n_samples = chunk_size(batch, plan.chunk_samples);
  const auto route = [=](const Settings& settings) {
    return route_for(layout, device.gpu().arch(), kind, plan, settings);
  };
  return {
      .problem = tuning_problem(layout, kind.is_training),
      .size = n_samples,
      .parameters = fused_parameters(plan, kind),
      .defaults = untuned_settings(plan, kind, n_samples),
      .forecast =
          [=](const Settings& settings) {
            const Route planned = route(settings);
            return measure::Forecast{planned.obstacle,
                                     forecast_cost(planned.steps, n_samples, device.gpu().info().sm_count)};
          },
      .compile = [=](const Settings& settings) { return defect_of(device.gpu(), route(settings).steps); }};
}

std::optional<measure::SearchSpace> cuda_search_space(const Device& device, const ModelLayout& layout,
                                                      std::optional<Loss> loss, int64_t batch) {
  const cuda::Arch& arch = device.gpu().arch();
  const PassKind kind{.is_training = loss.has_value(), .loss = loss};
  if (obstacle_to_fusing(layout, arch, kind)) return std::nullopt;
  return fused_search_space(device, layout, kind, FusedPlan(layout, arch, kind), batch);
}

}  // namespace warpfuse::field
