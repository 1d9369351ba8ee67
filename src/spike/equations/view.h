// Where a network lies in a device's memory. The CPU and the GPU have the same layout.
//
// Each pool is padded to whole tiles, and a neuron's `slot` is its tile * kLanes + its lane. A `group` is the
// synapses from one sender to one tile of receivers, with a weight of 0 for those that do not exist. Spikes
// go through groups in the order of their senders. Learning goes through them as `entries` in the order of
// their `columns`, each of which is one pathway into one tile.
#pragma once

#include "spike/equations/variables.h"
#include "warpfuse/spike/modulators.h"
#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

inline constexpr int kAbsent = -1;

/// Conductance is summed across neurons in units of 1 / this, so that the order does not matter.
inline constexpr float kConductanceUnits = 1 << 24;
/// A sum that reaches this is reported as an overflow. Its integer holds a little more.
inline constexpr float kMaxConductance = 127;

/// Bins of calcium are kept for so many trials.
inline constexpr int kBinnedTrials = 3;

/// Learning takes so many entries of a column at once, which share what they read of the receivers.
inline constexpr int kChunkEntries = 8;

inline constexpr int kDelayBits = 6;

/// Rounds down, since cycles of earlier trials are negative.
WARPFUSE_INLINE constexpr int bin_of(int cycle) {
  return (cycle - (cycle < 0 ? kBinCycles - 1 : 0)) / kBinCycles;
}

struct LayerPlan {
  WARPFUSE_INLINE bool has(Feature feature) const { return (features & feature) != 0; }

  uint32_t features;
  int first_tile;
  int tiles;
  int units;
  /// The layer as a whole. Its `pools` follow it.
  int first_pool;
  int pools;
  /// `units`, if it has no pools.
  int pool_units;
  /// Each tile has a tile of sums for each kind of input that reaches the layer, and they lie together.
  int first_inlet;
  int tile_inlets;
  /// Which of them, or kAbsent.
  int inlets[kInlets];
  /// Its place among the tiles that take input, or kAbsent.
  int first_input_tile;
};

struct TilePlan {
  int layer;
  /// The layer's own if it has no others.
  int pool;
  /// Within that pool.
  int first_unit;
  /// The lanes that are not padding.
  int units;
};

struct PoolPlan {
  int layer;
  int first_tile;
  int tiles;
  int units;
};

enum class Rule : int32_t { kNone, kCortex, kTarget, kContext, kHebb, kBla, kMatrix, kPatch };

/// Whether its traces and changes are times kMagnification.
WARPFUSE_INLINE bool is_magnified(Rule rule) {
  return rule == Rule::kCortex || rule == Rule::kTarget || rule == Rule::kContext;
}

struct PathPlan {
  int sender;
  int receiver;
  Rule rule;
  /// How many values it keeps for each synapse and datum. The first is the trace.
  int traces;
  int first_entry;
  /// In tiles of floats.
  int64_t first_trace;
};

/// Of one sender. The groups that carry spikes are in the order of their inlets.
struct Fanout {
  int first_group;
  int first_context_group;
  int end_group;
};

struct Entry {
  int group;
  int sender_slot;
  /// A bit for each synapse that exists.
  uint32_t lanes;
};

/// Only of pathways that learn.
struct Column {
  int path;
  int tile;
  int first_entry;
  int entries;
};

struct Chunk {
  int column;
  int first_entry;
};

/// Each is 0, or 1 more than the index of the last layer or pathway at fault.
struct Faults {
  int32_t overflowed_layer;
  int32_t diverged_path;
};

struct Clock {
  /// Since activity was reset.
  int64_t trial = 0;
  /// Of that trial.
  int cycle = 0;
};

/// Some neurons of one datum: a tile on the CPU, where `lane` is 0, and one of its lanes on the GPU.
struct Place {
  WARPFUSE_INLINE int slot() const { return tile * kLanes + lane; }

  int datum;
  int tile;
  int lane;
};

struct Sizes {
  int ndata;
  /// Of this rank's first datum among those of all ranks, and how many those are.
  int first_datum;
  int all_data;
  int layers;
  int pools;
  int tiles;
  int input_tiles;
  int inlet_tiles;
  /// Of the ring in which spikes wait: a power of two above every delay.
  int delay_slots;
  int columns;
  int chunks;
  int minus_cycles;
  int trial_cycles;
  int trial_bins;
  int modulating_layers;
  /// These three let a kernel that has them as constants leave out what no pathway needs: a bit for each
  /// Rule, the most traces, and the features that layers have from the start.
  uint32_t rules;
  int most_traces;
  uint32_t features;
};

struct View : Sizes {
  WARPFUSE_INLINE int64_t tile_index(const Place& place) const {
    return int64_t{place.datum} * tiles + place.tile;
  }
  WARPFUSE_INLINE float* neuron(const Place& place) const {
    return neurons + tile_index(place) * kTileFloats + place.lane;
  }
  WARPFUSE_INLINE Timing& timing(const Place& place, int lane) const {
    return timings[tile_index(place) * kLanes + place.lane + lane];
  }
  WARPFUSE_INLINE Pool* pools_of(int datum) const { return pool_states + int64_t{datum} * pools; }

  WARPFUSE_INLINE int ring_bins() const { return kBinnedTrials * trial_bins; }
  /// `bin` counts from the start of the clock's trial, and may be as low as -ring_bins().
  WARPFUSE_INLINE int ring_bin(const Clock& clock, int bin) const {
    return (static_cast<int>(clock.trial % kBinnedTrials) * trial_bins + bin + ring_bins()) % ring_bins();
  }
  /// Into `calcium_bins` or `signal_bins`.
  WARPFUSE_INLINE int64_t bin_index(const Place& place, int ring_bin) const {
    return (tile_index(place) * ring_bins() + ring_bin) * kLanes + place.lane;
  }

  WARPFUSE_INLINE uint32_t total_cycle(const Clock& clock) const {
    return static_cast<uint32_t>(clock.trial) * trial_cycles + clock.cycle;
  }
  WARPFUSE_INLINE uint32_t ring_slot(uint32_t total) const { return total & (delay_slots - 1); }
  /// The sums that the cycle `total` will read.
  WARPFUSE_INLINE int32_t* inlets_at(int datum, uint32_t total) const {
    return inlets + (int64_t{datum} * delay_slots + ring_slot(total)) * inlet_tiles * kLanes;
  }
  /// Those that the cycle `total` wrote.
  WARPFUSE_INLINE float* bursts_at(int datum, uint32_t total) const {
    return bursts + (int64_t{datum} * 2 + total % 2) * tiles * kLanes;
  }

  uint64_t seed;

  // Constant
  const LayerParams* layer_params;
  const PathParams* path_params;
  const LayerPlan* layer_plans;
  const PathPlan* path_plans;
  const TilePlan* tile_plans;
  const PoolPlan* pool_plans;
  /// The VTA, LDT and CeM layers, in order.
  const int* modulating_layer_list;
  /// By slot: the neuron that drives a Pulvinar's.
  const int* driver_slots;
  /// By slot.
  const Fanout* fanouts;
  /// By group: its inlet tile << kDelayBits | its delay.
  const uint32_t* destinations;
  const Entry* entries;
  const Column* column_plans;
  const Chunk* chunk_plans;
  /// What each bin of a trial adds to potentiation, and then what each adds to depression.
  const float* bin_weights;

  // By datum
  float* neurons;
  Pool* pool_states;
  Modulators* modulators;
  /// [datum][delay slot][inlet tile][lane].
  int32_t* inlets;
  /// [datum][parity of the cycle][slot]. A run of cycles fills it from the neurons before it starts.
  float* bursts;
  /// [datum][tile][ring bin][lane], times kMagnification.
  float* calcium_bins;
  /// Null unless a layer is kTimed. The signals are laid out like the calcium.
  Timing* timings;
  float* signal_bins;
  /// [datum][input tile][lane], and then [datum][layer], which is not negative to unclamp it.
  const float* inputs;
  /// [datum][cycle][slot], if spikes are kForced.
  const float* forced_spikes;
  /// For each pathway that keeps them, [entry][datum][trace][lane].
  float* traces;

  // Shared by the data
  /// [group][lane]: what a spike adds to its inlet; or for context the bits of a float, what a burst of 1
  /// adds.
  int32_t* strengths;
  /// [entry][lane].
  float* weights;
  float* slow_weights;
  float* linear_weights;
  float* changes;
  float* slow_changes;
  /// [column][2][lane], from one step of learning to the next.
  float* column_means;
  /// By slot.
  UnitMeans* unit_means;
  LayerMeans* layer_means;
  /// Two sums over the data for each slot, and then two for each layer.
  float* tallies;
  Faults* faults;
};

}  // namespace warpfuse::spike
