// A block's place in its team, its workspace, and the team's barrier.
#pragma once

#include "linalg/cuda/ptx.cuh"
#include "spike/engine/cuda/kernels/arguments.h"

namespace warpfuse::spike {

using linalg::lane_index, linalg::opaque;

template <class To, class From>
WARPFUSE_INLINE To reinterpreted(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

/// The words that layers share are constants, and of the others only those that are used are loaded.
WARPFUSE_INLINE LayerFacts facts_of(const TeamTables& tables, int layer) {
  // Otherwise all would be loaded before the first cycle, and there are not the registers to keep them.
  forget(layer);
  const uint32_t* own = tables.layer_words + layer * kOwnWords;
  return reinterpreted<LayerFacts>(layer_words([&](int word) { return __ldg(own + word); }));
}

struct Member {
  WARPFUSE_INLINE explicit Member(const TeamTables& of_team)
      : tables(of_team),
        team(blockIdx.x / of_team.team_blocks),
        rank(blockIdx.x % of_team.team_blocks),
        warp(linalg::warp_index()),
        plan(of_team.blocks[rank]),
        workspace(kHoldsNeurons ? linalg::dynamic_shared()
                                : of_team.workspaces + int64_t{blockIdx.x} * of_team.workspace_bytes) {}

  WARPFUSE_INLINE int pool_threads() const { return tables.pool_warps * kWarpThreads; }
  WARPFUSE_INLINE bool sends() const { return warp > tables.pool_warps; }
  WARPFUSE_INLINE void synchronize_pool_warps() const {
    tables.pool_warps == 1 ? __syncwarp() : linalg::await_signal(1, pool_threads());
  }
  WARPFUSE_INLINE bool is_alone() const { return tables.team_blocks == 1; }
  WARPFUSE_INLINE WorkspaceHead& head() const { return *reinterpret_cast<WorkspaceHead*>(workspace); }
  WARPFUSE_INLINE LocalPool* pools() const { return reinterpret_cast<LocalPool*>(&head() + 1); }
  WARPFUSE_INLINE Sending* sendings() const {
    return reinterpret_cast<Sending*>(workspace + tables.sendings_offset);
  }
  WARPFUSE_INLINE Arrivals<int32_t>* arrivals() const {
    return reinterpret_cast<Arrivals<int32_t>*>(workspace + tables.arrivals_offset);
  }

  const TeamTables& tables;
  int team;
  int rank;
  int warp;
  BlockPlan plan;
  unsigned char* workspace;
};

/// The arrivals of one meeting add up to a quarter of 2^32, so the counter's top bits move on to the next
/// phase when all have come, and it never needs clearing.
///
/// Waiting does not invalidate the L1 cache, which holds the constant tables. So what another block has
/// written must be read with `read_shared`.
class TeamBarrier {
 public:
  /// Before the block's first barrier.
  WARPFUSE_INLINE explicit TeamBarrier(const Member& member) : member_(member), phase_(present_phase()) {}

  /// Where the sums of the meeting to come are added up, or those of a `later` one.
  WARPFUSE_INLINE SumWords* posts(int later = 0) const {
    const TeamTables& tables = member_.tables;
    return tables.posted + (member_.team * kPhases + (phase_ + later) % kPhases) * tables.posts;
  }

  /// For one warp, after a barrier of the block. All read the sums of the meeting before last before they
  /// came to the last, so those are then cleared, in time for the next arrival to say so.
  WARPFUSE_INLINE void arrive() const {
    const TeamTables& tables = member_.tables;
    if (lane_index() == 0) {
      asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(counter()),
                   "r"(member_.rank == 0 ? kMeeting - (tables.team_blocks - 1) : 1)
                   : "memory");
    }
    __syncwarp();
    constexpr int kQuads = sizeof(SumWords) / sizeof(int4);
    int4* quads = reinterpret_cast<int4*>(posts(kPhases - 2));
    for (int i = member_.rank * kWarpThreads + lane_index(); i < tables.posts * kQuads;
         i += tables.team_blocks * kWarpThreads)
      __stcg(quads + i, int4{});
  }

  /// For one warp, before a barrier of the block.
  WARPFUSE_INLINE void wait() const {
    while (present_phase() == phase_) {
    }
    __syncwarp();
  }

  /// For all threads, after a meeting.
  WARPFUSE_INLINE void move_on() { phase_ = (phase_ + 1) % kPhases; }

 private:
  static constexpr uint32_t kMeeting = (uint64_t{1} << 32) / kPhases;

  WARPFUSE_INLINE uint32_t* counter() const { return &member_.tables.counters[member_.team].arrivals; }

  WARPFUSE_INLINE uint32_t present_phase() const {
    uint32_t arrivals;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(arrivals) : "l"(counter()) : "memory");
    return arrivals / kMeeting;
  }

  const Member& member_;
  uint32_t phase_;
};

}  // namespace warpfuse::spike
