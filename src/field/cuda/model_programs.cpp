#include "field/cuda/model_programs.h"

#include <algorithm>

#include "field/cuda/fused_tuning.h"
#include "field/cuda/layered_plan.h"
#include "field/cuda/optimizer_programs.h"
#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"
#include "field/optimizer_plan.h"

namespace warpfuse::field {
namespace {

using Programs = std::vector<cuda::Program>;

void append(Programs& all, const Programs& more) { all.insert(all.end(), more.begin(), more.end()); }

std::vector<PassKind> kinds_of(Loss loss, bool all_calls) {
  std::vector<PassKind> kinds = {{}, {.is_training = true, .loss = loss}};
  if (!all_calls) return kinds;
  kinds.push_back({.is_training = true, .loss = loss, .has_pdf = true});
  for (const HalfArrays halves : {HalfArrays{false, false}, {false, true}, {true, false}, {true, true}}) {
    kinds.push_back({.halves = halves});
    for (unsigned wanted = 0; wanted < 8; ++wanted) {
      const PassKind kind{.is_training = true,
                          .input_gradient = (wanted & 1) != 0,
                          .is_second_order = (wanted & 2) != 0,
                          .skips_params = (wanted & 4) != 0,
                          .halves = halves};
      if (kind.input_gradient || kind.is_second_order || !kind.skips_params) kinds.push_back(kind);
    }
  }
  return kinds;
}

Programs candidate_programs(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind) {
  const FusedPlan plan(layout, arch, kind);
  Programs programs;
  for (const Settings& settings : measure::all_settings(fused_parameters(plan, kind))) {
    const Route route = route_for(layout, arch, kind, plan, settings);
    if (route.obstacle.empty())
      std::ranges::transform(route.steps, std::back_inserter(programs), &Step::program);
  }
  return programs;
}

/// An optimizer unfolds in the same way on every device.
Programs optimizer_programs_of(const Config& config, const ModelLayout& layout) {
  const Stream stream(Device({"cpu"}));
  Model model(stream.device(), config, layout.encoding.n_inputs, layout.n_outputs);
  float* const array = model.device_params().data();
  const optim::OptimizerPlan plan(stream, model, layout.n_network_params,
                                  {array, model.has_inference_params() ? array : nullptr, array});
  return optim::optimizer_programs(plan.passes);
}

}  // namespace

Programs pass_programs(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind,
                       Method method) {
  Programs programs = is_fused(layout, arch, kind, method) ? FusedPlan(layout, arch, kind).all_programs()
                                                           : LayeredPlan(layout, arch, kind).all_programs();
  if (layout.deterministic) programs.push_back(ordered_sums_program());
  return programs;
}

Programs model_programs(const Config& config, int n_inputs, int n_outputs, const cuda::Arch& arch,
                        const ProgramScope& scope) {
  const ModelLayout layout(config, n_inputs, n_outputs);
  Programs programs = optimizer_programs_of(config, layout);
  programs.push_back(refresh_program());
  for (const PassKind& kind : kinds_of(config.loss, scope.all_calls)) {
    const bool has_halves = kind.halves != HalfArrays{};
    if (has_halves && working_precision(layout, arch) == Precision::kFp32) continue;
    append(programs, pass_programs(layout, arch, kind, scope.method));
    if (scope.tunable && is_tunable(layout, kind) && is_fused(layout, arch, kind, scope.method))
      append(programs, candidate_programs(layout, arch, kind));
  }
  if (scope.all_calls && !config.deterministic) {
    Config deterministic = config;
    deterministic.deterministic = true;
    append(programs, model_programs(deterministic, n_inputs, n_outputs, arch, scope));
  }
  return programs;
}

}  // namespace warpfuse::field
