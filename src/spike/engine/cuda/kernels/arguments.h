// What the host hands the kernels. Both the host compiler and NVRTC read this.
#pragma once

#include "spike/equations/steps.h"

namespace warpfuse::spike {

inline constexpr int kWarpThreads = 32;

// Steps

inline constexpr int kStepThreads = 128;
inline constexpr int kMaxListedSteps = 4;

struct StepArguments {
  struct Listed {
    Step step;
    int end_block;
  };

  View view;
  Job job;
  Listed list[kMaxListedSteps];
};

// Cycles

/// What fits an SM at 96 registers each. The 128 of 512 threads would take `choose` and `bench1024` at NData
/// 16 through an H100 in two turns.
inline constexpr int kCycleRegisters = 96;
inline constexpr int kMaxCycleThreads = 640;

/// All that a cycle reads of a layer.
struct LayerFacts {
  LayerParams params;
  LayerPlan plan;
};

struct LayerWords {
  static constexpr int kCount = sizeof(LayerFacts) / sizeof(uint32_t);

  uint32_t words[kCount];
};

/// Pools are `local` to a block that has some of their neurons, or that reads them.
struct LocalPoolPlan {
  int pool;
  int layer;
  int units;
  float inverse_units;
  bool is_whole_layer;
  /// Whether the block has any of its neurons, and whether the first of them.
  bool is_own;
  bool is_first;
  /// Where the block posts its part of the sums, or kAbsent if no other wants it.
  int post;
};

/// Another block's part of a local pool's sums.
struct Import {
  int post;
  int local_pool;
};

/// Of one of a team's blocks.
struct BlockPlan {
  int first_tile;
  int tiles;
  int first_pool;
  int pools;
  int first_import;
  int imports;
};

/// Where a tile's pool and its layer as a whole lie among its block's local pools.
struct TilePools {
  int pool;
  int layer;
};

struct alignas(16) SumWords {
  static constexpr int kCount = sizeof(PoolSums<int32_t>) / sizeof(int32_t);

  int32_t words[round_up(kCount, 4)];
};

struct LocalPool {
  Pool state;
  PoolSums<int32_t> sums;
  Surroundings surroundings;
  LocalPoolPlan plan;
  float gi_factor;
};

/// The groups of one neuron that have something to carry in this cycle.
struct alignas(16) Sending {
  int first_group;
  int end_group;
  /// Takes the first piece of them. The next warp takes the next.
  int first_warp;
  /// kUnset for a spike.
  float burst;
};

/// The start of a block's workspace. Its local pools follow, then its sendings, and unless it holds its
/// neurons their arrivals.
struct alignas(16) WorkspaceHead {
  struct Counts {
    int sendings;
    int pieces;
  };

  Modulators modulators;
  /// By the cycle's parity, so that one can be cleared while the other is read.
  Counts counts[2];
};

/// Each has a cache line to itself.
struct alignas(128) TeamCounter {
  uint32_t arrivals;
};

struct TeamTables {
  int teams;
  int team_blocks;
  int posts;
  int sendings_offset;
  int arrivals_offset;
  int workspace_bytes;

  /// [layer][word that the layers do not share].
  const uint32_t* layer_words;
  const BlockPlan* blocks;
  const LocalPoolPlan* pools;
  const Import* imports;
  const TilePools* tile_pools;
  /// [block][layer]: its local pool as a whole, or kAbsent.
  const int* local_layers;

  TeamCounter* counters;
  /// [team][phase of its barrier][post].
  SumWords* posted;
  /// By block of the grid, unless they are in shared memory.
  unsigned char* workspaces;
};

struct CycleArguments {
  View view;
  TeamTables tables;
  Clock clock;
  int count;
};

}  // namespace warpfuse::spike
