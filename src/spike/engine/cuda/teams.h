// How a GPU's blocks share out a network's cycles. Needs no GPU.
#pragma once

#include "runtime/cuda/arch.h"
#include "spike/engine/cuda/kernels/arguments.h"
#include "spike/engine/layout.h"

namespace warpfuse::spike {

/// See TeamTables. All teams' blocks fit the GPU at once.
struct TeamPlan {
  int sending_warps() const { return threads / kWarpThreads - pool_warps - 1; }

  /// Whether each neuron has a thread, and workspaces are in shared memory. It does not depend on NData, so
  /// that every NData has the same kernel, and so the same rounding.
  bool holds_neurons = true;
  int teams = 0;
  int threads = 0;
  int pool_warps = 0;
  int posts = 0;

  int sendings_offset = 0;
  int arrivals_offset = 0;
  int workspace_bytes = 0;

  std::vector<BlockPlan> blocks;
  std::vector<LocalPoolPlan> pools;
  std::vector<LocalTile> tiles;
  std::vector<int> local_layers;
};

/// Whether all delays are long enough for spikes to be sent while the team meets.
bool sends_late(const Layout& layout);

/// Whether a neuron has so many synapses that sending takes as long as the rest of a cycle.
bool sends_much(const Layout& layout);

TeamPlan plan_teams(const Layout& layout, const cuda::Arch& arch, int sm_count);

}  // namespace warpfuse::spike
