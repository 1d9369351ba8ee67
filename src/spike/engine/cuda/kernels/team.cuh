// A block's place in its team, its workspace, and the team's barrier.
#pragma once

#include "linalg/cuda/ptx.cuh"
#include "spike/engine/cuda/kernels/arguments.h"

namespace warpfuse::spike {

using linalg::lane_index;

template <class To, class From>
WARPFUSE_INLINE To reinterpreted(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

/// The words that layers share are constants, and of the others only those that are used are loaded.
WARPFUSE_INLINE LayerFacts facts_of(const TeamTables& tables, int layer) {
  // Otherwise all would be loaded before the first cycle, and there are not the registers to keep them.
  asm volatile("" : "+r"(layer));
  const uint32_t* own = tables.layer_words + layer * kOwnWords;
  return reinterpreted<LayerFacts>(layer_words([&](int word) { return __ldg(own + word); }));
}

struct Member {
  WARPFUSE_INLINE explicit Member(const TeamTables& of_team)
      : tables(of_team),
        team(blockIdx.x / of_team.team_blocks),
        rank(blockIdx.x % of_team.team_blocks),
        plan(of_team.blocks[rank]),
        workspace(kHoldsNeurons ? linalg::dynamic_shared()
                                : of_team.workspaces + int64_t{blockIdx.x} * of_team.workspace_bytes) {}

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
  BlockPlan plan;
  unsigned char* workspace;
};

/// For the first warp of each block. The arrivals of one meeting add up to 2^31, so the counter's top bit
/// flips when all have come, and it never needs clearing.
///
/// Waiting does not invalidate the L1 cache, which holds the constant tables. So what another block has
/// written must be read with `read_shared`.
class TeamBarrier {
 public:
  WARPFUSE_INLINE explicit TeamBarrier(const Member& member)
      : member_(member), phase_(member.tables.team_blocks == 1 ? 0 : present_phase()) {}

  /// Of the meeting to come.
  WARPFUSE_INLINE int phase() const { return phase_; }

  WARPFUSE_INLINE void arrive() const {
    const uint32_t blocks = member_.tables.team_blocks;
    __syncwarp();
    if (blocks == 1 || lane_index() != 0) return;
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(counter()),
                 "r"(member_.rank == 0 ? (1U << 31) - (blocks - 1) : 1)
                 : "memory");
  }

  WARPFUSE_INLINE void wait() {
    if (member_.tables.team_blocks == 1) return;
    while (present_phase() == phase_) {
    }
    __syncwarp();
    phase_ ^= 1;
  }

 private:
  WARPFUSE_INLINE uint32_t* counter() const { return &member_.tables.counters[member_.team].arrivals; }

  WARPFUSE_INLINE int present_phase() const {
    uint32_t arrivals;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(arrivals) : "l"(counter()) : "memory");
    return arrivals >> 31;
  }

  const Member& member_;
  int phase_;
};

}  // namespace warpfuse::spike
