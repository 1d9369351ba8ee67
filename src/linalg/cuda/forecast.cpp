#include "linalg/cuda/forecast.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::linalg {
namespace {

// Cycles, fitted to the times of some 2,000 tilings of 60 problems on an H100. On those, the best forecast is
// on average 4% slower than the best tiling.
constexpr double kLaunch = 2500;
/// Saved if half the SMs are left free, where the next kernel can make ready.
constexpr double kCrowdedLaunch = 1000;
constexpr double kClusterOrTeamStart = 100;
constexpr double kSplitsLaunch = 1700;
constexpr double kLoadLatency = 1300;
/// For a line from the L2: if an SM has it to itself, and if all SMs are loading.
constexpr double kLineAlone = 0.85;
constexpr double kLineInCrowd = 2.6;
constexpr double kBetweenTiles = 250;

// Bytes in a cycle, for each SM.
constexpr double kStoreRate = 50;
constexpr double kSplitSumsRate = 8.5;
constexpr double kMemoryRate = 12;
/// A problem that is smaller stays in the L2.
constexpr double kCachedBytes = 40e6;

/// Its tiles tend to be smaller, and to draw more power, so on an H100 a lesser gain in cycles is none in
/// time.
constexpr double kWorthGoingByPosition = 0.95;

/// Of things that overlap, though never perfectly.
template <class... Cycles>
double overlapped(Cycles... cycles) {
  return std::sqrt(std::sqrt((... + (cycles * cycles * cycles * cycles))));
}

/// How much dearer an operand's lines are for straddling cache lines, or even sectors.
double misalignment(const Route& route, Side side) {
  const auto [is_packed, is_k_major] = route.feed(side);
  const Layout& layout = route.layout(side);
  const int64_t pitch = route.gathers ? route.patches(side).x.pitch
                        : is_k_major  ? layout.row_stride
                                      : layout.col_stride;
  const int64_t bytes = is_packed ? 0 : pitch * bytes_of(layout.type);
  return bytes % kLineBytes == 0 ? 1 : bytes % (2 * kChunkBytes) == 0 ? 1.6 : 2.55;
}

/// `busy` is the share of the SMs that are at work.
double hopper_step(const Route& route, const KernelShape& shape, double busy) {
  // A panel's line costs as much as a whole one.
  const auto lines = [&](Side side, int rows, int sharers) {
    const int width = route.feed(side).is_k_major ? kLineBytes : line_bytes(rows * bytes_of(shape.a_type));
    return misalignment(route, side) * rows / sharers * kLineBytes / width;
  };
  const double a = lines(Side::kA, shape.loaded_m, shape.cluster_n);
  const double b = lines(Side::kB, shape.tile_n, shape.cluster_m);
  const bool has_rows = shape.by_position || route.problem.m > shape.tile_m * shape.cluster_m;
  const bool has_cols = route.problem.n > shape.tile_n * shape.cluster_n;
  const bool neighbours_share_b = shape.cluster_m == 1 && has_rows && (shape.goes_down() || !has_cols);
  const bool neighbours_share_a = shape.cluster_n == 1 && has_cols && (!shape.goes_down() || !has_rows);
  // By position, all SMs read the same few filters at about the same time.
  const bool all_share_b = shape.by_position && misalignment(route, Side::kB) == 1;
  const double b_cost = !neighbours_share_b ? 1 : all_share_b ? 0.3 : 0.8;
  const double from_l2 = kLineInCrowd * busy * (a * (neighbours_share_a ? 0.8 : 1) + b * b_cost);

  // A narrow wgmma waits for shared memory. A lone warpgroup leaves the tensor cores idle while it adds
  // steps.
  const bool idles = shape.adds_steps && shape.warps_m() == 4;
  const double math = shape.tile_m / 16.0 * std::max(shape.tile_n / 2.0, 20 + 0.31 * shape.tile_n);
  // Loads draw power, which comes off the clock.
  return overlapped(math * (idles ? 1.5 : 1) + 0.2 * from_l2, from_l2, kLineAlone * (a + b),
                    kLoadLatency / (shape.stages - 1));
}

double portable_step(const KernelShape& shape, int blocks_on_sm) {
  constexpr double kBarrier = 80;
  const double products_per_cycle = shape.engine == Engine::kFma ? 104 : 2400.0 / bytes_of(shape.a_type);
  const double lines = static_cast<double>(shape.stage_bytes()) / kLineBytes;
  return overlapped(shape.tile_m * shape.tile_n * shape.tile_k / products_per_cycle + 1.2 * lines + kBarrier,
                    kLoadLatency / (shape.stages - 1) / blocks_on_sm);
}

double tile_store(const Route& route, const KernelShape& shape, bool is_split) {
  const bool splits_sectors = !is_split && route.problem.d.row_stride * bytes_of(shape.d_type) % 32 != 0;
  return shape.tile_m * shape.tile_n * bytes_of(shape.d_type) / kStoreRate * (splits_sectors ? 2.2 : 1) *
         (0.55 + 0.45 * kLineBytes / shape.slab_row_bytes());
}

/// A warp reads such terms as C a slab at a time, and waits for each.
double wait_for_terms(const Problem& problem, const KernelShape& shape) {
  const bool reads_tiles = std::ranges::any_of(problem.terms, [](const std::optional<Layout>& term) {
    return term && term->row_stride != 0 && term->col_stride != 0;
  });
  return reads_tiles ? kLoadLatency / 2 * shape.strips() * shape.warp_cols() / shape.slab_cols() : 0;
}

/// On average, for the SM that has most to do.
double steps_of_a_turn(const Route& route, const Tiling& tiling, double tiles_per_sm) {
  const Problem& problem = route.problem;
  const auto in_a_split = [&](int64_t steps) {
    return static_cast<double>(ceil_div<int64_t>(steps, tiling.splits));
  };
  const int64_t steps = route.steps(problem.k, tiling.tile_k);
  if (!route.coverage) return in_a_split(steps);

  const auto& [interior, fewest_taps, share] = *route.coverage;
  const int64_t taps = problem.k / route.kernel_k(problem.k);
  const double whole_tiles =
      tiles_per_sm * interior.y.count * interior.x.count / static_cast<double>(problem.batch);
  // The short tiles fill the gaps that the whole ones leave, to within about a quarter of one.
  const double longest = std::max(std::ceil(whole_tiles), share * tiles_per_sm + 0.25);
  return in_a_split(steps / fewest_taps * taps) * std::min(1.0, longest / std::ceil(tiles_per_sm));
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
  const bool is_split = tiling.splits > 1;
  const KernelShape shape = shape_of(route, tiling, is_split);
  const int64_t tiles = waves_of(route, tiling, sm_count).pieces;
  const auto turns = static_cast<double>(ceil_div<int64_t>(tiles, sm_count));
  const double steps = steps_of_a_turn(route, tiling, static_cast<double>(tiles) / sm_count);
  const double store = tile_store(route, shape, is_split);
  const double wait = is_split ? 0 : wait_for_terms(route.problem, shape);

  double work = 0;
  if (shape.is_hopper()) {
    const double sum = steps * hopper_step(route, shape, static_cast<double>(tiles) / turns / sm_count);
    const double turn = shape.teams > 1 ? std::max({sum, store, (sum + store + wait) / 2})
                                        : sum + kBetweenTiles + 0.35 * store + wait;
    work = (turns - 1) * turn + sum + store + wait;
  } else {
    // The blocks of an SM fill each other's waits.
    const int blocks = static_cast<int>(std::min<double>(turns, blocks_per_sm(route.arch, shape)));
    work = turns * (steps * portable_step(shape, blocks) + (kLoadLatency + store + wait) / blocks);
  }
  const double bytes = route.problem.bytes();
  const double sums = static_cast<double>(Route::sums_bytes(route.whole())) * tiling.splits;
  return kLaunch + (2 * tiles > sm_count ? kCrowdedLaunch : 0) +
         kClusterOrTeamStart * (shape.cluster_size() + shape.teams - 2) +
         overlapped(work, bytes > kCachedBytes ? bytes / kMemoryRate / sm_count : 0) +
         (is_split ? kSplitsLaunch + sums / kSplitSumsRate / sm_count : 0);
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

Route best_route(const cuda::Arch& arch, const Problem& problem, int sm_count) {
  const auto cycles = [&](const Route& route) {
    return forecast_cycles(route, ranked_tilings(route, sm_count).front(), sm_count);
  };
  const Route usual(arch, problem);
  const std::optional<Route> by_position = usual.by_position();
  return by_position && cycles(*by_position) < kWorthGoingByPosition * cycles(usual) ? *by_position : usual;
}

}  // namespace warpfuse::linalg
