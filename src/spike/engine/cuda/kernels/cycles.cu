// Runs any number of cycles within a phase. A team of blocks takes one datum through all of them, and then
// the next. Each block has some of the tiles, and each thread one neuron, which it keeps in registers if
// kHoldsNeurons. Otherwise it has several, and loads and stores each in every cycle.
//
// A round has three stages, with a barrier of the block after each:
//   1. Warps update their neurons for cycle t, list what those send, and add them to the block's sums for
//      t + 1.
//   2. They add the sums of pools that other blocks have too to the team's. A team of one block skips this.
//   3. One warp arrives at the team's meeting. The pool warps update the modulators for t, wait for the
//      meeting, and update the pools for t + 1. Meanwhile all others send the spikes of t.
// The team knows of those spikes from its next meeting, in time for the sums of t + 3. With a delay below 2
// that is too late, so unless kSendsLate they are sent in the middle of stage 1, with a meeting of their own.
//
// The generated text defines the constants, fix_sizes, layer_words and for_each_modulator. See programs.cpp.
#include "spike/engine/cuda/kernels/local_pools.cuh"
#include "spike/engine/cuda/kernels/sendings.cuh"

namespace warpfuse::spike {

/// Networks with more than the plain variables have no registers to spare.
inline constexpr bool kReloadsSteady = kFeatures != 0;
/// In stage 3, where waiting costs least. The team only learns that those sums are cleared from its next
/// meeting, so the ring must have a slot to spare.
inline constexpr bool kTakesRestLater = kHoldsNeurons && kSendsLate && kHasSpareSlot;
inline constexpr uint32_t kExcitation = 1 << static_cast<int>(Inlet::kExcitatory);

WARPFUSE_INLINE bool rarely(bool condition) { return __builtin_expect(condition, false); }

/// A thread's neuron.
struct Seat {
  /// The lanes of a warp that has too few tiles only add zeros to its shuffles.
  bool is_taken;
  Place place;
  LocalTile local;
  TilePlan tile;
  /// The first of the tile's inlets << kInlets | a bit for each kind that it has.
  uint32_t inlets;
  Neuron<float> neuron;
  /// For the next cycle.
  Arrivals<int32_t> arrivals;
};

class Run {
 public:
  WARPFUSE_INLINE Run(const View& view, const Member& member, TeamBarrier& barrier, int datum)
      : view_(view), member_(member), barrier_(barrier), datum_(datum) {}

  WARPFUSE_INLINE void run(Clock next, int count) {
    enter(next);
    for (int left = count;; --left, ++next.cycle) {
      const Clock now = {next.trial, next.cycle - 1};
      const bool has_now = left < count;
      const bool has_next = left > 0, meets = has_next && !member_.is_alone();
      for_each_seat([&](Seat& seat) {
        // The sums need the excitation as soon as the update is done. The rest is not needed until the next.
        const int32_t excitation = kSendsLate && has_next ? take(seat, next, kExcitation).excitatory : 0;
        if (has_now) update(seat, now, rarely(!has_next));
        if (!kSendsLate || !has_next) return;
        seat.arrivals.excitatory = excitation;
        if (!kTakesRestLater) take_rest(seat, next);
        sum(seat, left == 1);
      });
      __syncthreads();
      if constexpr (!kSendsLate) {
        if (member_.sends()) send_listed(view_, member_, datum_, now);
        __syncthreads();
        if (meets) meet_for_spikes();
        if (has_next)
          for_each_seat([&](Seat& seat) { seat.arrivals = take(seat, next, ~0U), sum(seat, left == 1); });
        __syncthreads();
      }
      if (meets) {
        post_sums(member_, barrier_.posts());
        __syncthreads();
      }
      if (member_.warp == member_.tables.pool_warps) {
        if (meets) barrier_.arrive();
        member_.head().sendings[next.cycle & 1] = 0;
      }
      if (kTakesRestLater && has_next) for_each_seat([&](Seat& seat) { take_rest(seat, next); });
      if (member_.warp < member_.tables.pool_warps) {
        if (has_now && threadIdx.x == 0) update_modulators(view_, member_);
        if (meets && member_.warp == 0) barrier_.wait();
        if (meets || kModulators > 0) member_.synchronize_pool_warps();
        if (has_next) update_pools(view_, member_, barrier_.posts(), next.cycle, rarely(left == 1));
      } else if (kSendsLate && member_.sends()) {
        send_listed(view_, member_, datum_, now);
      }
      __syncthreads();
      if (meets) barrier_.move_on();
      if (!has_next) break;
    }
    leave();
  }

 private:
  WARPFUSE_INLINE void meet_for_spikes() {
    if (member_.warp == 0) barrier_.arrive(), barrier_.wait();
    __syncthreads();
    barrier_.move_on();
  }

  /// `index` counts the block's slots.
  WARPFUSE_INLINE Seat seat_at(int index) const {
    const bool is_taken = index < member_.plan.tiles * kLanes;
    const LocalTile local = member_.tables.tiles[member_.plan.first_tile + (is_taken ? index / kLanes : 0)];
    Seat seat = {is_taken, {datum_, local.tile, index % kLanes}, local, view_.tile_plans[local.tile]};
    const LayerPlan& layer = view_.layer_plans[seat.tile.layer];
    seat.inlets = (layer.first_inlet + (local.tile - layer.first_tile) * layer.tile_inlets) << kInlets;
#pragma unroll
    for (int kind = 0; kind < kInlets; ++kind)
      seat.inlets |= (is_taken && layer.inlets[kind] != kAbsent) << kind;
    if (is_taken) load(seat.neuron, view_.neuron(seat.place), kCarried | kSteady | kFeatures);
    return seat;
  }

  WARPFUSE_INLINE void keep(const Seat& seat) const {
    if (seat.is_taken) store(seat.neuron, view_.neuron(seat.place), kCarried | kFeatures);
  }

  /// A warp goes through these together.
  template <class Visit>
  WARPFUSE_INLINE void for_each_seat(Visit visit) {
    for (int first = member_.warp * kWarpThreads; first < member_.plan.tiles * kLanes; first += blockDim.x) {
      if constexpr (kHoldsNeurons) return visit(held_);
      const int index = first + lane_index();
      Seat seat = seat_at(index);
      seat.arrivals = member_.arrivals()[index];
      visit(seat);
      keep(seat);
      member_.arrivals()[index] = seat.arrivals;
    }
  }

  WARPFUSE_INLINE void enter(const Clock& first) {
    if constexpr (kHoldsNeurons) {
      held_ = seat_at(threadIdx.x);
      linalg::prefetch_to_l1(view_.fanouts + held_.place.slot());
    }
    load_pools(view_, member_, datum_);
    if (threadIdx.x < 2) member_.head().sendings[threadIdx.x] = 0;
    if constexpr ((kFeatures & kDrivesPulvinar) != 0) {
      for (int index = threadIdx.x; index < member_.plan.tiles * kLanes; index += blockDim.x) {
        const Place place = {datum_, member_.tables.tiles[member_.plan.first_tile + index / kLanes].tile,
                             index % kLanes};
        publish_burst(view_, place, view_.total_cycle(first) - 1,
                      NeuronAt<float>{view_.neuron(place)}.burst());
      }
    }
    __syncthreads();
  }

  WARPFUSE_INLINE void leave() {
    if constexpr (kHoldsNeurons) keep(held_);
    store_pools(view_, member_, datum_);
    __syncthreads();
  }

  WARPFUSE_INLINE Arrivals<int32_t> take(const Seat& seat, const Clock& clock, uint32_t wanted) const {
    // The plan of a layer that has only this tile needs no loads.
    const uint32_t inlets = opaque(seat.inlets), kinds = inlets & kInletKinds;
    LayerPlan plan = {.first_inlet = static_cast<int>(inlets >> kInlets)};
#pragma unroll
    for (int kind = 0; kind < kInlets; ++kind)
      plan.inlets[kind] = ((kinds & wanted) >> kind & 1) != 0 ? __popc(kinds & ((1 << kind) - 1)) : kAbsent;
    return take_sums<float>(view_, plan, seat.place, clock);
  }

  WARPFUSE_INLINE void take_rest(Seat& seat, const Clock& clock) const {
    const int32_t excitation = seat.arrivals.excitatory;
    seat.arrivals = take(seat, clock, ~kExcitation);
    seat.arrivals.excitatory = excitation;
  }

  /// `is_last` is no template parameter: two copies of the formulas might not be rounded alike.
  WARPFUSE_INLINE void update(Seat& seat, const Clock& clock, bool is_last) const {
    if (!seat.is_taken) return;
    LayerFacts layer = facts_of(member_.tables, seat.tile.layer);
    const Site site{view_, layer.params, layer.plan, seat.tile, member_.head().modulators, seat.place, clock};
    Neuron<float>& n = seat.neuron;
    // What is only shown cannot stay in registers, even to the end of a cycle. The last cycle of a run stores
    // these zeros, and then what each stage changes.
#define WARPFUSE_FORGET(member, name, feature) \
  if (feature == kShown) n.member = 0;
    WARPFUSE_NEURON_VARIABLES(WARPFUSE_FORGET)
#undef WARPFUSE_FORGET
    float* lanes = view_.neuron(seat.place);
    if (kReloadsSteady) load(n, lanes, kSteady);
    Neuron<float> shown = n;
    if (rarely(is_last)) store(shown, lanes, kShown);
    update_neuron(site, member_.pools()[seat.local.pool].surroundings, conductances_of<float>(seat.arrivals),
                  is_last, n, [&] {
                    if (rarely(is_last)) store_changes(n, shown, lanes, kShown);
                    shown = n;
                    layer = facts_of(member_.tables, seat.tile.layer);
                  });
    list_sendings(site, member_, n);
  }

  WARPFUSE_INLINE void sum(const Seat& seat, bool is_last) const {
    const auto merge = [&]<bool IsLast>() {
      const auto share_of = [&](int local_pool) {
        PoolSums<int32_t> sums{};
        add_neuron(sums, seat.neuron, conductances_of<float>(seat.arrivals).excitatory,
                   real_lanes<float>(seat.tile, seat.place.lane),
                   member_.pools()[local_pool].plan.inverse_units, IsLast);
        return reinterpreted<SumWords>(sums);
      };
      const Shares shares = {share_of(seat.local.layer), share_of(seat.local.pool)};
      merge_shares<false, IsLast>(member_, seat.local, shares);
      merge_shares<true, IsLast>(member_, seat.local, shares);
    };
    rarely(is_last) ? merge.template operator()<true>() : merge.template operator()<false>();
  }

  const View& view_;
  const Member& member_;
  TeamBarrier& barrier_;
  int datum_;
  Seat held_;
};

extern "C" __global__ void __launch_bounds__(kMaxCycleThreads, 1)
    run_cycles(const __grid_constant__ CycleArguments arguments) {
  View view = arguments.view;
  fix_sizes(view);
  const Member member(arguments.tables);
  linalg::allow_next_kernel();
  linalg::await_earlier_kernels();
  TeamBarrier barrier(member);
  for (int datum = member.team; datum < view.ndata; datum += member.tables.teams)
    Run(view, member, barrier, datum).run(arguments.clock, arguments.count);
}

}  // namespace warpfuse::spike
