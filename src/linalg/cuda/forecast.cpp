#include "linalg/cuda/forecast.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::linalg {
namespace {

constexpr double kL2BytesPerCycle = 48;
constexpr double kStoredBytesPerCycle = 20;
constexpr double kLoadLatency = 1000;
constexpr double kLaunchCycles = 2500;

double products_per_cycle(const KernelShape& shape) {
  if (shape.engine == Engine::kFma) return 100;
  return (shape.is_hopper() ? 4096.0 : 2400.0) / bytes_of(shape.a_type);
}

}  // namespace

measure::Waves waves_of(const Route& route, const Tiling& tiling, int sm_count) {
  const Problem& problem = route.problem;
  const int cluster = tiling.cluster_m * tiling.cluster_n;
  const int64_t clusters = ceil_div<int64_t>(problem.m, int64_t{tiling.tile_m} * tiling.cluster_m) *
                           ceil_div<int64_t>(problem.n, int64_t{tiling.tile_n} * tiling.cluster_n);
  return {problem.batch * tiling.splits * clusters * cluster,
          int64_t{std::max(1, sm_count / cluster)} * cluster *
              blocks_per_sm(route.arch, shape_of(route, tiling, tiling.splits > 1))};
}

double forecast_cycles(const Route& route, const Tiling& tiling, int sm_count) {
  const KernelShape shape = shape_of(route, tiling, tiling.splits > 1);
  const measure::Waves waves = waves_of(route, tiling, sm_count);
  const auto steps =
      static_cast<double>(ceil_div<int64_t>(route.steps(route.problem.k, tiling.tile_k), tiling.splits));
  const double tiles = std::ceil(static_cast<double>(waves.pieces) / sm_count);
  const double area = shape.tile_m * shape.tile_n;
  const double math = area * shape.tile_k / products_per_cycle(shape) + shape.stage_bytes() / 512.0;
  const double loads = (shape.a_stage_bytes() / static_cast<double>(shape.cluster_n) +
                        shape.b_stage_bytes() / static_cast<double>(shape.cluster_m)) /
                       kL2BytesPerCycle;
  const double step =
      std::max({math, loads, kLoadLatency / shape.stages}) * (shape.cluster_size() > 1 ? 1.001 : 1);
  const double store = area * bytes_of(shape.d_type) / kStoredBytesPerCycle;
  const double split = tiling.splits > 1
                           ? kLaunchCycles + static_cast<double>(Route::sums_bytes(route.whole())) *
                                                 tiling.splits / sm_count / 16
                           : 0;
  return kLaunchCycles + tiles * steps * step + store +
         (tiles - 1) * (shape.teams > 1 ? std::max(0.0, store - steps * step) : store / 2) + split;
}

std::vector<int64_t> split_choices(int sm_count) {
  std::vector<int64_t> choices = {1, 2, 3, 4, 6, 8, 12, 16};
  for (const int tiles : {6, 4, 2, 1}) {
    if (sm_count / tiles > choices.back()) choices.push_back(sm_count / tiles);
  }
  return choices;
}

Tiling with_best_splits(const Route& route, const Tiling& tiling, int sm_count) {
  Tiling best = tiling;
  best.splits = 1;
  // With this many waves, the last one's gaps cost less than the splits would.
  if (waves_of(route, best, sm_count).count() > 4) return best;
  double fewest_cycles = forecast_cycles(route, best, sm_count);
  for (const int64_t splits : split_choices(sm_count)) {
    Tiling split = tiling;
    split.splits = static_cast<int>(splits);
    if (splits > route.steps(route.problem.k, tiling.tile_k)) break;
    const double cycles = forecast_cycles(route, split, sm_count);
    if (cycles >= fewest_cycles || !obstacle_to(route, split).empty()) continue;
    best = split;
    fewest_cycles = cycles;
  }
  return best;
}

std::vector<Tiling> ranked_tilings(const Route& route, int sm_count) {
  std::vector<std::pair<double, Tiling>> ranked;
  for (const Tiling& natural : natural_tilings(route)) {
    const Tiling tiling = with_best_splits(route, natural, sm_count);
    ranked.emplace_back(forecast_cycles(route, tiling, sm_count), tiling);
  }
  std::ranges::sort(ranked);
  std::vector<Tiling> tilings(ranked.size());
  std::ranges::transform(ranked, tilings.begin(), &std::pair<double, Tiling>::second);
  return tilings;
}

}  // namespace warpfuse::linalg
