// The three stages of one datum's cycle on the CPU, each for a range of tiles.
#pragma once

#include <vector>

#include "spike/engine/backend.h"

namespace warpfuse::spike {

/// A range of tiles, and of their inlets. Only the thread that has it writes to either.
struct TileRange {
  int first_tile;
  int end_tile;
  int first_inlet;
  int end_inlet;
};

/// What the stages of one datum hand each other.
struct CycleScratch {
  struct Part {
    TileRange range;
    /// By pool.
    std::vector<PoolSums<int32_t>> sums;
    /// The slots that spiked in the last cycle.
    std::vector<int> spikes;
  };

  std::vector<Part> parts;
  /// By pool.
  std::vector<Surroundings> surroundings;
  /// As the cycle's neurons see them.
  Modulators modulators;
};

struct CycleTask {
  const View& view;
  CycleScratch& scratch;
  int datum;
  Clock clock;
  bool is_last;
};

/// Before a run's first cycle.
void publish_bursts(const CycleTask& task, int part);
void sum_pools(const CycleTask& task, int part);
void update_pools(const CycleTask& task);
void update_neurons(const CycleTask& task, int part);
/// Adds all parts' spikes to this part's inlets.
void deliver_spikes(const CycleTask& task, int part);

/// For `count` items of one datum, from `first` on.
void run_items(Step step, const View& view, const Job& job, Place first, int count);

}  // namespace warpfuse::spike
