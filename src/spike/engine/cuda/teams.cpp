#include "spike/engine/cuda/teams.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "runtime/cuda/occupancy.h"

namespace warpfuse::spike {
namespace {

constexpr int kWarpTiles = kWarpThreads / kLanes;
constexpr int kMaxCycleWarps = kMaxCycleThreads / kWarpThreads;

/// The layers whose pools `surroundings_of` and `modulate` read.
std::vector<int> layers_read_by(const LayerParams& p, bool is_modulating) {
  std::vector<int> layers;
  if (!is_modulating) layers.assign(std::begin(p.rivals), std::end(p.rivals));
  if (!is_modulating && p.type == LayerType::kPulvinar) layers.push_back(p.pulvinar.driver);
  if (is_modulating && p.type == LayerType::kLdt)
    layers.assign(std::begin(p.ldt.sources), std::end(p.ldt.sources));
  std::erase(layers, kNoLayer);
  return layers;
}

void add_block(TeamPlan& plan, const Layout& layout, int first_tile, int end_tile) {
  const int first_pool = static_cast<int>(plan.pools.size());
  std::map<int, int> locals;
  const auto local_pool = [&](int index) {
    const auto [found, is_new] = locals.emplace(index, locals.size());
    if (is_new) {
      const PoolPlan& pool = layout.pools[index];
      const bool is_own = pool.first_tile < end_tile && pool.first_tile + pool.tiles > first_tile;
      plan.pools.push_back({index, pool.layer, pool.units, 1 / static_cast<float>(pool.units),
                            index == layout.layers[pool.layer].first_pool, is_own,
                            is_own && pool.first_tile >= first_tile, kAbsent});
    }
    return found->second;
  };
  const std::span<int> layers(
      &*plan.local_layers.insert(plan.local_layers.end(), layout.sizes.layers, kAbsent), layout.sizes.layers);
  const auto local_layer = [&](int layer) {
    return layers[layer] = local_pool(layout.layers[layer].first_pool);
  };
  const auto add_layer = [&](int layer, bool is_modulating) {
    local_layer(layer);
    for (const int read : layers_read_by(layout.layer_params[layer], is_modulating)) local_layer(read);
  };

  for (int layer = layout.tiles[first_tile].layer; layer <= layout.tiles[end_tile - 1].layer; ++layer)
    add_layer(layer, false);
  for (const int layer : layout.modulating_layers) add_layer(layer, true);
  for (int tile = first_tile; tile < end_tile; ++tile)
    plan.tile_pools.push_back({local_pool(layout.tiles[tile].pool), layers[layout.tiles[tile].layer]});
  plan.blocks.push_back({first_tile, end_tile - first_tile, first_pool, static_cast<int>(locals.size())});
}

/// Each block needs, of each of its local pools, the sums of all others that have some of its neurons.
void link_blocks(TeamPlan& plan, const Layout& layout) {
  std::vector<std::vector<LocalPoolPlan*>> parts(layout.sizes.pools);
  for (LocalPoolPlan& pool : plan.pools) {
    if (pool.is_own) parts[pool.pool].push_back(&pool);
  }
  for (BlockPlan& block : plan.blocks) {
    block.first_import = static_cast<int>(plan.imports.size());
    for (int local = 0; local < block.pools; ++local) {
      const LocalPoolPlan& pool = plan.pools[block.first_pool + local];
      for (LocalPoolPlan* part : parts[pool.pool]) {
        if (part == &pool) continue;
        if (part->post == kAbsent) part->post = plan.posts++;
        plan.imports.push_back({part->post, local});
      }
    }
    block.imports = static_cast<int>(plan.imports.size()) - block.first_import;
  }
}

/// All but the links between blocks, and the number of teams.
TeamPlan divided(const Layout& layout, int block_tiles, bool holds_neurons) {
  TeamPlan plan{.holds_neurons = holds_neurons};
  for (int tile = 0; tile < layout.sizes.tiles; tile += block_tiles)
    add_block(plan, layout, tile, std::min(tile + block_tiles, layout.sizes.tiles));
  const int pools = std::ranges::max(plan.blocks, {}, &BlockPlan::pools).pools,
            slots = round_up(block_tiles * kLanes, kWarpThreads),
            sendings = (layout.features() & kSendsContext) != 0 ? 2 * slots : slots;
  plan.sendings_offset =
      static_cast<int>(round_up(sizeof(WorkspaceHead) + pools * sizeof(LocalPool), alignof(Sending)));
  plan.arrivals_offset = plan.sendings_offset + sendings * static_cast<int>(sizeof(Sending));
  plan.workspace_bytes =
      plan.arrivals_offset + (holds_neurons ? 0 : slots * static_cast<int>(sizeof(Arrivals<int32_t>)));
  plan.threads = std::clamp(slots, 2 * kWarpThreads, kMaxCycleThreads);
  return plan;
}

int blocks_per_sm(const cuda::Arch& arch, const TeamPlan& plan, int threads) {
  if (plan.workspace_bytes > arch.shared_bytes_per_block) return 0;
  return cuda::occupancy_of(arch, {kCycleRegisters, plan.workspace_bytes}, threads).blocks_per_sm;
}

/// In us for a cycle of all data.
double forecast(const Layout& layout, const TeamPlan& plan, int sm_count) {
  const int blocks = static_cast<int>(plan.blocks.size()), sharing = ceil_div(plan.teams * blocks, sm_count),
            warps = ceil_div(plan.blocks.front().tiles, kWarpTiles);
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

bool sends_late(const Layout& layout) {
  return std::ranges::all_of(layout.path_params, [](const PathParams& path) { return path.delay >= 2; });
}

TeamPlan plan_teams(const Layout& layout, const cuda::Arch& arch, int sm_count) {
  TeamPlan plan;
  if (std::optional<TeamPlan> holding = best_holding_plan(layout, arch, sm_count)) {
    plan = *std::move(holding);
    // Warps that have no neurons still help to send.
    const int sharing = ceil_div(plan.teams * static_cast<int>(plan.blocks.size()), sm_count);
    while (plan.threads < kMaxCycleThreads &&
           blocks_per_sm(arch, plan, plan.threads + kWarpThreads) >= sharing)
      plan.threads += kWarpThreads;
  } else {
    plan = divided(layout, ceil_div(layout.sizes.tiles, sm_count), false);
    plan.teams = 1;
  }
  link_blocks(plan, layout);
  return plan;
}

}  // namespace warpfuse::spike
