#include "spike/engine/cuda/teams.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <random>

#include "runtime/cuda/occupancy.h"

namespace warpfuse::spike {
namespace {

constexpr int kWarpTiles = kWarpThreads / kLanes;
constexpr int kMaxCycleWarps = kMaxCycleThreads / kWarpThreads;

/// Whether its neurons have over twice the mean number of synapses.
bool is_heavy(const Layout& layout, int tile) {
  const std::span fanouts = std::span(layout.fanouts).subspan(tile * kLanes, kLanes);
  return fanouts.back().end_group - fanouts.front().first_group >
         2 * std::ssize(layout.entries) / layout.sizes.tiles;
}

/// Layers send very unequally, and an input's neurons all in the same cycle. So where there is much to send
/// each block gets some of every layer, and otherwise one range of tiles, which has the fewest pools.
std::vector<std::vector<int>> tiles_by_block(const Layout& layout, int block_tiles) {
  const bool is_dealt = sends_much(layout);
  const int count = ceil_div(layout.sizes.tiles, block_tiles);
  std::vector<int> heavy, light;
  for (int tile = 0; tile < layout.sizes.tiles; ++tile)
    (is_dealt && is_heavy(layout, tile) ? heavy : light).push_back(tile);

  // Activity gathers in a few pools, often the same ones of similar layers, and a team waits for the block
  // that has most of it. So heavy tiles are scattered singly.
  std::vector<std::vector<int>> blocks(count);
  std::shuffle(heavy.begin(), heavy.end(), std::minstd_rand());
  for (size_t i = 0; i < heavy.size(); ++i) blocks[i % count].push_back(heavy[i]);
  int block = 0;
  for (const int tile : light) {
    if (is_dealt && layout.tiles[tile].first_unit % kWarpThreads == 0) block = (block + 1) % count;
    while (std::ssize(blocks[block]) == block_tiles) block = (block + 1) % count;
    blocks[block].push_back(tile);
  }
  return blocks;
}

void add_block(TeamPlan& plan, const Layout& layout, const std::vector<int>& tiles) {
  const int first_pool = static_cast<int>(plan.pools.size());
  std::map<int, int> locals;
  const auto local_pool = [&](int index) {
    const auto [found, is_new] = locals.emplace(index, locals.size());
    const PoolPlan& pool = layout.pools[index];
    if (is_new) {
      plan.pools.push_back({index, pool.layer, pool.units, 1 / static_cast<float>(pool.units),
                            index == layout.layers[pool.layer].first_pool, false, false, kAbsent});
    }
    return found->second;
  };
  const auto layers = plan.local_layers.insert(plan.local_layers.end(), layout.sizes.layers, kAbsent);
  const auto add_layer = [&](int layer) {
    return layers[layer] = local_pool(layout.layers[layer].first_pool);
  };

  plan.blocks.push_back({static_cast<int>(plan.tiles.size()), static_cast<int>(tiles.size()), first_pool});
  for (const int tile : tiles) {
    const TilePlan& place = layout.tiles[tile];
    plan.tiles.push_back({tile, local_pool(place.pool), add_layer(place.layer)});
    for (const int local : {plan.tiles.back().pool, plan.tiles.back().layer}) {
      LocalPoolPlan& pool = plan.pools[first_pool + local];
      pool.is_own = true;
      pool.is_first |= layout.pools[pool.pool].first_tile == tile;
    }
    for_each_layer_read(layout.layer_params[place.layer], add_layer);
  }
  for (const int layer : layout.modulating_layers) {
    add_layer(layer);
    for_each_layer_read(layout.layer_params[layer], add_layer);
  }
  plan.blocks.back().pools = static_cast<int>(locals.size());
}

void add_posts(TeamPlan& plan, const Layout& layout) {
  std::vector<int> holders(layout.sizes.pools), posts(layout.sizes.pools, kAbsent);
  for (const LocalPoolPlan& pool : plan.pools) {
    if (++holders[pool.pool] == 2) posts[pool.pool] = plan.posts++;
  }
  for (LocalPoolPlan& pool : plan.pools) pool.post = posts[pool.pool];
}

/// All but the number of teams.
TeamPlan divided(const Layout& layout, int block_tiles, bool holds_neurons) {
  TeamPlan plan{.holds_neurons = holds_neurons};
  for (const std::vector<int>& tiles : tiles_by_block(layout, block_tiles)) add_block(plan, layout, tiles);
  add_posts(plan, layout);
  const int pools = std::ranges::max(plan.blocks, {}, &BlockPlan::pools).pools,
            slots = round_up(block_tiles * kLanes, kWarpThreads);
  const int sendings = (layout.features() & kSendsContext) != 0 ? 2 * slots : slots;
  plan.sendings_offset =
      static_cast<int>(round_up(sizeof(WorkspaceHead) + pools * sizeof(LocalPool), alignof(WorkspaceHead)));
  plan.arrivals_offset = plan.sendings_offset + sendings * static_cast<int>(sizeof(Sending));
  plan.workspace_bytes =
      plan.arrivals_offset + (holds_neurons ? 0 : slots * static_cast<int>(sizeof(Arrivals<int32_t>)));
  plan.pool_warps = std::min(ceil_div(pools, kWarpThreads), kMaxCycleWarps / 2);
  // One more arrives at meetings, and at least two send.
  plan.threads = std::clamp(slots, (plan.pool_warps + 3) * kWarpThreads, kMaxCycleThreads);
  return plan;
}

int blocks_per_sm(const cuda::Arch& arch, const TeamPlan& plan, int threads) {
  if (plan.workspace_bytes > arch.shared_bytes_per_block) return 0;
  return cuda::occupancy_of(arch, {kCycleRegisters, plan.workspace_bytes}, threads).blocks_per_sm;
}

/// In us for a cycle of all data, roughly as on an H100.
double forecast(const Layout& layout, const TeamPlan& plan, int sm_count) {
  const int blocks = static_cast<int>(plan.blocks.size()), sharing = ceil_div(plan.teams * blocks, sm_count),
            warps = ceil_div(layout.sizes.tiles, blocks * kWarpTiles);
  const double meeting = blocks == 1 ? 0 : 1.5 + 0.005 * blocks;
  const double sending = 1e-5 * static_cast<double>(layout.entries.size()) / blocks * sharing;
  return ceil_div(layout.sizes.ndata, plan.teams) *
         (1 + meeting + 0.1 * warps * sharing + sending + 0.1 * sharing);
}

std::optional<TeamPlan> best_holding_plan(const Layout& layout, const cuda::Arch& arch, int sm_count) {
  std::optional<TeamPlan> best;
  double least = std::numeric_limits<double>::infinity();
  for (int warps = 2; warps <= kMaxCycleWarps; ++warps) {
    const int blocks = ceil_div(layout.sizes.tiles, warps * kWarpTiles);
    if (blocks * warps > sm_count * kMaxCycleWarps) continue;
    TeamPlan plan = divided(layout, ceil_div(layout.sizes.tiles, blocks), true);
    const int room = sm_count * blocks_per_sm(arch, plan, plan.threads) / blocks;
    if (room == 0) continue;
    plan.teams = ceil_div(layout.sizes.ndata, ceil_div(layout.sizes.ndata, room));
    if (const double time = forecast(layout, plan, sm_count); time < least)
      least = time, best = std::move(plan);
  }
  return best;
}

}  // namespace

bool sends_much(const Layout& layout) {
  // On an H100, dealing slows `choose`, with 19 groups a neuron, and speeds up `lvis`, with 103.
  constexpr int64_t kManyGroups = 48;
  return std::ssize(layout.entries) >= kManyGroups * layout.slots();
}

bool sends_late(const Layout& layout) {
  return std::ranges::all_of(layout.path_params, [](const PathParams& path) { return path.delay >= 2; });
}

TeamPlan plan_teams(const Layout& layout, const cuda::Arch& arch, int sm_count) {
  TeamPlan plan;
  if (std::optional<TeamPlan> holding = best_holding_plan(layout, arch, sm_count)) {
    plan = *std::move(holding);
    // Warps that have no neurons still help to send. On an H100 more than five slow a block that is alone.
    const int most = plan.blocks.size() > 1 ? kMaxCycleThreads
                                            : std::min(plan.threads + 5 * kWarpThreads, kMaxCycleThreads);
    const int sharing = ceil_div(plan.teams * static_cast<int>(plan.blocks.size()), sm_count);
    while (plan.threads < most && blocks_per_sm(arch, plan, plan.threads + kWarpThreads) >= sharing)
      plan.threads += kWarpThreads;
  } else {
    plan = divided(layout, ceil_div(layout.sizes.tiles, sm_count), false);
    plan.teams = 1;
  }
  return plan;
}

}  // namespace warpfuse::spike
