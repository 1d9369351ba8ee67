// Which tiling a problem gets: the caller's, the tuned one or the best forecast.
#include <fmt/core.h>

#include <algorithm>

#include "linalg/cuda/forecast.h"
#include "linalg/cuda/programs.h"
#include "linalg/cuda/tiled_plan.h"
#include "measure/tuning_store.h"
#include "runtime/cuda/defects.h"

namespace warpfuse::linalg {
namespace {

/// As a setting of the stages or the splits: whatever suits the rest.
constexpr int kAutomatic = 0;

constexpr std::pair<const char*, int Tiling::*> kMembers[] = {
    {"tile_m", &Tiling::tile_m},       {"tile_n", &Tiling::tile_n}, {"tile_k", &Tiling::tile_k},
    {"stages", &Tiling::stages},       {"teams", &Tiling::teams},   {"cluster_m", &Tiling::cluster_m},
    {"cluster_n", &Tiling::cluster_n}, {"splits", &Tiling::splits}};

int sm_count_of(const Device& device) { return device.gpu().info().sm_count; }

Route route_of(const Device& device, const Problem& problem) {
  return best_route(device.gpu().arch(), problem, sm_count_of(device));
}

/// In the order of kMembers.
std::vector<measure::Parameter> parameters_of(const Route& route, int sm_count) {
  auto [tile_m, tile_n, tile_k, stages, teams, cluster] = choices_for(route);
  std::vector<int64_t> splits = split_choices(sm_count);
  stages.insert(stages.begin(), kAutomatic);
  splits.insert(splits.begin(), kAutomatic);
  std::vector<measure::Parameter> parameters;
  for (const auto& values : {tile_m, tile_n, tile_k, stages, teams, cluster, cluster, splits})
    parameters.push_back({kMembers[parameters.size()].first, values});
  return parameters;
}

Tiling tiling_of(const Route& route, const Settings& settings, int sm_count) {
  Tiling tiling;
  for (const auto& [name, member] : kMembers) tiling.*member = static_cast<int>(settings.at(name));
  const bool chooses_splits = tiling.splits == kAutomatic;
  if (chooses_splits) tiling.splits = 1;
  if (tiling.stages == kAutomatic) tiling.stages = natural_stages(route, tiling);
  return chooses_splits && obstacle_to(route, tiling).empty() ? with_best_splits(route, tiling, sm_count)
                                                              : tiling;
}

measure::Forecast forecast_of(const Route& route, const Settings& settings, int sm_count) {
  const Tiling tiling = tiling_of(route, settings, sm_count);
  if (std::string obstacle = obstacle_to(route, tiling); !obstacle.empty()) return {std::move(obstacle)};
  // The forecast hardly tells a tile's variants apart, and they would crowd all other tiles out of the race.
  Settings plain = settings;
  plain["stages"] = plain["splits"] = kAutomatic;
  const bool is_repeat = plain != settings && tiling_of(route, plain, sm_count) == tiling;
  const double handicap = (is_repeat ? 4 : 1) * (settings.at("stages") != kAutomatic ? 1.3 : 1) *
                          (settings.at("splits") != kAutomatic ? 1.05 : 1);
  return {.cost = handicap * forecast_cycles(route, tiling, sm_count)};
}

measure::SearchSpace space_of(const Device& device, const Route& route) {
  const int sm_count = sm_count_of(device);
  const Tiling best = ranked_tilings(route, sm_count).front();
  Settings defaults;
  for (const auto& [name, member] : kMembers) defaults[name] = best.*member;
  defaults["stages"] = defaults["splits"] = kAutomatic;
  // A size a little different has other waves, so the problem names all sizes.
  return {.problem = to_string(route.problem),
          .size = route.problem.m,
          .parameters = parameters_of(route, sm_count),
          .defaults = defaults,
          .forecast = [=](const Settings& settings) { return forecast_of(route, settings, sm_count); },
          .compile =
              [=](const Settings& settings) {
                return cuda::first_defect(device.gpu(),
                                          ProductPrograms(route, tiling_of(route, settings, sm_count)).all());
              }};
}

}  // namespace

std::unique_ptr<Plan> make_gpu_plan(const Device& device, const Problem& problem) {
  const Route route = route_of(device, problem);
  const measure::SearchSpace space = space_of(device, route);
  const Settings settings = measure::tuned_settings(device, space).value_or(space.defaults);
  return make_tiled_plan(device, route, tiling_of(route, settings, sm_count_of(device)));
}

std::unique_ptr<Plan> make_plan(const Device& device, const Problem& problem, const Tiling& tiling) {
  const Route route = route_of(device, problem);
  Tiling fitted = tiling;
  fitted.splits = static_cast<int>(std::min<int64_t>(
      tiling.splits, std::max<int64_t>(1, route.steps(problem.k, std::max(1, tiling.tile_k)))));
  if (const std::string obstacle = obstacle_to(route, fitted); !obstacle.empty())
    throw ConfigError(fmt::format("cannot run {}: {}", name_of(route, fitted), obstacle));
  return make_tiled_plan(device, route, fitted);
}

std::vector<Tiling> tilings_of(const Device& device, const Problem& problem) {
  const Route route = route_of(device, problem);
  const std::vector<Tiling> natural = ranked_tilings(route, sm_count_of(device));
  std::vector<Tiling> all = natural;
  const std::vector<int64_t> stages = choices_for(route).stages;
  for (const Tiling& tiling : natural) {
    for (const int64_t count : stages) {
      Tiling other = tiling;
      other.stages = static_cast<int>(count);
      if (other != tiling && obstacle_to(route, other).empty()) all.push_back(other);
    }
  }
  return all;
}

std::vector<std::string> kernel_names(const Device& device, const Problem& problem,
                                      const std::vector<Tiling>& tilings) {
  const Route route = route_of(device, problem);
  std::vector<std::string> names(tilings.size());
  std::ranges::transform(tilings, names.begin(),
                         [&](const Tiling& tiling) { return name_of(route, tiling); });
  return names;
}

std::optional<measure::SearchSpace> search_space_of(const Device& device, const Problem& problem) {
  if (!device.is_gpu() || problem.k == 0) return std::nullopt;
  return space_of(device, route_of(device, problem));
}

}  // namespace warpfuse::linalg
