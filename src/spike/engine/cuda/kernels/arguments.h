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

/// Together they fill an SM. With 128 registers and 512 threads, `choose` and `bench1024` at NData 16 would
/// go through an H100 in two turns.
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
  /// Where the team adds up its sums, or kAbsent if no other block has it.
  int post;
};

/// Of one of a team's blocks.
struct BlockPlan {
  int first_tile;
  int tiles;
  int first_pool;
  int pools;
};

/// One of a block's tiles, and where its pool and its layer as a whole lie among the local pools.
struct LocalTile {
  int tile;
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

/// A neuron that has something to send in this cycle.
struct alignas(8) Sending {
  int slot;
  /// kUnset for a spike.
  float burst;
};

/// The start of a block's workspace. Its local pools follow, then its sendings, and unless it holds its
/// neurons their arrivals.
struct alignas(16) WorkspaceHead {
  Modulators modulators;
  /// By the cycle's parity, so that one can be cleared while the other is read.
  uint32_t sendings[2];
};

/// The phases of a team's barrier go round in so many meetings.
inline constexpr int kPhases = 4;

/// Each has a cache line to itself.
struct alignas(128) TeamCounter {
  uint32_t arrivals;
};

struct TeamTables {
  int teams;
  int team_blocks;
  /// So many of a block's first warps see to its pools, and the next to its arrivals. The rest send spikes.
  int pool_warps;
  /// Divides by the number of those, in the upper half of a product.
  uint32_t sending_inverse;
  int posts;
  int sendings_offset;
  int arrivals_offset;
  int workspace_bytes;

  /// [layer][word that the layers do not share].
  const uint32_t* layer_words;
  const BlockPlan* blocks;
  const LocalPoolPlan* pools;
  const LocalTile* tiles;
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
