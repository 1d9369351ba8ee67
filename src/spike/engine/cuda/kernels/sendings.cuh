// Spikes on their way. A neuron that has something to send only lists its groups. The block's warps then
// share them out in pieces, in which four lanes take a group, and each adds two of its terms with one
// instruction.
#pragma once

#include "spike/engine/cuda/kernels/team.cuh"

namespace warpfuse::spike {

inline constexpr int kGroupThreads = kLanes / 2;
inline constexpr int kTurnGroups = kWarpThreads / kGroupThreads;
/// A piece's loads are all under way at once.
inline constexpr int kPieceTurns = 4;
inline constexpr int kPieceGroups = kPieceTurns * kTurnGroups;

/// All but the first, which sees to the pools meanwhile.
WARPFUSE_INLINE int sending_warps() { return blockDim.x / kWarpThreads - 1; }

WARPFUSE_INLINE void list_sending(const Member& member, int cycle, int first_group, int end_group,
                                  float burst) {
  if (first_group == end_group) return;
  WorkspaceHead::Counts& counts = member.head().counts[cycle & 1];
  const uint32_t first_piece = atomicAdd(&counts.pieces, ceil_div(end_group - first_group, kPieceGroups));
  member.sendings()[atomicAdd(&counts.sendings, 1)] = {
      first_group, end_group, static_cast<int>(first_piece % sending_warps()), burst};
}

WARPFUSE_INLINE void list_sendings(const Site& site, const Member& member, const Neuron<float>& n) {
  const int cycle = site.clock.cycle;
  const Fanout& fanout = site.view.fanouts[site.place.slot()];
  if (n.spike > 0)
    list_sending(member, cycle, __ldg(&fanout.first_group), __ldg(&fanout.first_context_group), kUnset);
  const uint32_t delay = Destination::context_delay(site.view, cycle);
  if (kContextDelays != 0 && delay < (1 << kDelayBits) && (kContextDelays >> delay & 1) != 0 && n.burst > 0)
    list_sending(member, cycle, __ldg(&fanout.first_context_group), __ldg(&fanout.end_group), n.burst);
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
      reinterpret_cast<const int2*>(view.strengths) + int64_t{first} * kGroupThreads + pair;
  Destination destinations[kPieceTurns];
  int2 terms[kPieceTurns];
#pragma unroll
  for (int turn = 0; turn < kPieceTurns; ++turn) {
    const bool exists = first + turn * kTurnGroups < end_group;
    destinations[turn] = {exists ? __ldcg(view.destinations + first + turn * kTurnGroups) : 0};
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
    const auto both = reinterpreted<uint64_t>(terms[turn]);
    auto* sums = reinterpret_cast<uint64_t*>(destinations[turn].sums(view, datum, view.total_cycle(clock)));
    if (both != 0) before[turn] = atomicAdd(sums + pair, both);
  }
  // Otherwise a sum that overflows stays negative for its neuron to see, and nobody need wait for it here.
  if constexpr (kMayWrap) {
    int overflowed = kAbsent;
#pragma unroll
    for (int turn = 0; turn < kPieceTurns; ++turn) {
      if ((before[turn] & kSigns) != 0) overflowed = destinations[turn].inlet_tile();
    }
    if (overflowed != kAbsent) report_overflow(view, overflowed);
  }
}

/// For each of the sending warps.
WARPFUSE_INLINE void send_listed(const View& view, const Member& member, int datum, const Clock& clock) {
  const int count = member.head().counts[clock.cycle & 1].sendings;
  const int warps = sending_warps(), warp = threadIdx.x / kWarpThreads - 1;
  for (int first = 0; first < count; first += kWarpThreads) {
    Sending own = first + lane_index() < count ? member.sendings()[first + lane_index()] : Sending{};
    own.first_group += (warp - own.first_warp + (warp < own.first_warp ? warps : 0)) * kPieceGroups;
    for (uint32_t lanes; (lanes = __ballot_sync(~0U, own.first_group < own.end_group)) != 0;) {
      const int lane = __ffs(lanes) - 1;
      send_piece(view, datum, clock, __shfl_sync(~0U, own.first_group, lane),
                 __shfl_sync(~0U, own.end_group, lane),
                 kContextDelays != 0 ? __shfl_sync(~0U, own.burst, lane) : kUnset);
      if (lane == lane_index()) own.first_group += warps * kPieceGroups;
    }
  }
}

}  // namespace warpfuse::spike
