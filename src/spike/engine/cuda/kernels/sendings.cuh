// Spikes on their way. A neuron that has something to send only lists its groups. The block's warps then
// share them out in pieces, in which four lanes take a group, and each adds two of its terms with one
// instruction.
#pragma once

#include "spike/engine/cuda/kernels/team.cuh"

namespace warpfuse::spike {

inline constexpr int kGroupThreads = kLanes / 2;
inline constexpr int kTurnGroups = kWarpThreads / kGroupThreads;
/// A piece's loads are all under way at once.
inline constexpr int kPieceGroups = kPieceTurns * kTurnGroups;

WARPFUSE_INLINE void list_sendings(const Site& site, const Member& member, const Neuron<float>& n) {
  const auto list = [&](float burst) {
    member.sendings()[atomicInc(&member.head().sendings[site.clock.cycle & 1], ~0U)] = {site.place.slot(),
                                                                                        burst};
  };
  if (n.spike > 0) list(kUnset);
  const uint32_t delay = Destination::context_delay(site.view, site.clock.cycle);
  if (kContextDelays != 0 && delay < (1 << kDelayBits) && (kContextDelays >> delay & 1) != 0 &&
      site.layer.has(kSendsContext) && n.burst > 0)
    list(n.burst);
}

WARPFUSE_INLINE void report_overflow(const View& view, int inlet_tile) {
  int layer = view.layers - 1;
  while (view.layer_plans[layer].first_inlet > inlet_tile) --layer;
  raise_to(view.faults->overflowed_layer, layer + 1);
}

/// The lower sum of a pair only carries into the upper after it has overflowed, which is reported.
WARPFUSE_INLINE void send_piece(const View& view, int datum, const Clock& clock, int first_group,
                                int end_group, float burst) {
  constexpr uint64_t kSigns = 0x8000'0000'8000'0000;
  const int first = first_group + lane_index() / kGroupThreads, pair = lane_index() % kGroupThreads;
  const int2* strengths =
      opaque(reinterpret_cast<const int2*>(view.strengths) + int64_t{first} * kGroupThreads + pair);
  const uint32_t* targets = opaque(view.destinations + first);
  uint64_t* ring = opaque(reinterpret_cast<uint64_t*>(view.inlets_at(datum, 0)) + pair);
  Destination destinations[kPieceTurns];
  int2 terms[kPieceTurns];
#pragma unroll
  for (int turn = 0; turn < kPieceTurns; ++turn) {
    const bool exists = first + turn * kTurnGroups < end_group;
    destinations[turn] = {exists ? __ldcg(targets + turn * kTurnGroups) : 0};
    terms[turn] = exists ? __ldcg(strengths + turn * kWarpThreads) : int2{};
  }
  if (kContextDelays != 0 && burst != kUnset) {
#pragma unroll
    for (int turn = 0; turn < kPieceTurns; ++turn) {
      const float sent = destinations[turn].sends_context(view, clock.cycle) ? burst : 0;
      terms[turn] = {context_sent<float>(terms[turn].x, sent), context_sent<float>(terms[turn].y, sent)};
    }
  }
  uint64_t before[kPieceTurns] = {};
#pragma unroll
  for (int turn = 0; turn < kPieceTurns; ++turn) {
    const int64_t tile = destinations[turn].ring_tile(view, view.total_cycle(clock));
    const auto both = reinterpreted<uint64_t>(terms[turn]);
    if (both != 0) before[turn] = atomicAdd(ring + tile * kGroupThreads, both);
  }
  // A sum that cannot wrap round stays negative for its neuron to see, and nobody need wait for it here.
  if constexpr (kMayWrap) {
    int overflowed = kAbsent;
#pragma unroll
    for (int turn = 0; turn < kPieceTurns; ++turn) {
      if ((before[turn] & kSigns) != 0) overflowed = destinations[turn].inlet_tile();
    }
    if (overflowed != kAbsent) report_overflow(view, overflowed);
  }
}

struct Groups {
  int first;
  int end;
  float burst;
};

WARPFUSE_INLINE Groups groups_of(const View& view, const Sending& sending) {
  const Fanout& fanout = view.fanouts[sending.slot];
  const int middle = __ldg(&fanout.first_context_group);
  if (kContextDelays != 0 && sending.burst != kUnset)
    return {middle, __ldg(&fanout.end_group), sending.burst};
  return {__ldg(&fanout.first_group), middle, kUnset};
}

/// For each of the sending warps.
WARPFUSE_INLINE void send_listed(const View& view, const Member& member, int datum, const Clock& clock) {
  const int count = member.head().sendings[clock.cycle & 1];
  const uint32_t warps = blockDim.x / kWarpThreads - member.tables.pool_warps - 1,
                 warp = member.warp - member.tables.pool_warps - 1;
  for (int index = lane_index(); index - lane_index() < count; index += kWarpThreads) {
    Groups own = index < count ? groups_of(view, member.sendings()[index]) : Groups{};
    // Each neuron's pieces go round the warps from where the last one's would end if it had as many.
    const uint32_t turn = (index * ceil_div<uint32_t>(own.end - own.first, kPieceGroups) & 0xffff) + warp;
    own.first += (turn - __umulhi(turn, member.tables.sending_inverse) * warps) * kPieceGroups;
    for (uint32_t lanes; (lanes = __ballot_sync(~0U, own.first < own.end)) != 0;) {
      const int lane = __ffs(lanes) - 1;
      send_piece(view, datum, clock, __shfl_sync(~0U, own.first, lane), __shfl_sync(~0U, own.end, lane),
                 kContextDelays != 0 ? __shfl_sync(~0U, own.burst, lane) : kUnset);
      if (lane == lane_index()) own.first += warps * kPieceGroups;
    }
  }
}

}  // namespace warpfuse::spike
