// Runs any number of cycles within a phase. A team of blocks takes one datum through all of them, and then
// the next. Each block has a range of tiles, and each thread one neuron, which it keeps in registers if
// kHoldsNeurons. Otherwise it has several, and loads and stores each in every cycle.
//
// A round is two stages, with a block's barrier after each:
//   1. All warps update their neurons for cycle t, list what those send, and add them to the pools' sums for
//   t + 1.
//   2. The first warp posts the block's sums, meets the team, fetches the others' and updates the pools for t
//   + 1.
//      Meanwhile the other warps send the spikes of t.
// The team knows of those spikes from its next meeting, in time for the sums of t + 3. With a delay below 2
// that is too late, and unless kSendsLate they are sent in the middle of stage 1, with a meeting of their
// own.
//
// The generated text defines those two, kMayWrap, kContextDelays, kFeatures, kSizes, kOwnWords, layer_words,
// kModulators and for_each_modulator. See programs.cpp.
#include "spike/engine/cuda/kernels/local_pools.cuh"
#include "spike/engine/cuda/kernels/sendings.cuh"

namespace warpfuse::spike {

/// A thread's neuron.
struct Seat {
  /// The lanes of a warp that has too few tiles are there only to take part in its shuffles.
  bool is_taken;
  Place place;
  TilePlan tile;
  TilePools pools;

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
      const bool has_now = left<count, has_next = left> 0;
      for_each_seat([&](Seat& seat) {
        // Taken early, to be there when the update is done.
        const Arrivals<int32_t> arrivals = seat.arrivals;
        if (kSendsLate && has_next) take(seat, next);
        if (has_now) update(seat, now, arrivals, !has_next);
        if (kSendsLate && has_next) sum(seat, left == 1);
      });
      __syncthreads();
      if constexpr (!kSendsLate) {
        if (!is_first_warp()) send_listed(view_, member_, datum_, now);
        __syncthreads();
        if (is_first_warp()) barrier_.arrive(), barrier_.wait();
        __syncthreads();
        if (has_next) for_each_seat([&](Seat& seat) { take(seat, next), sum(seat, left == 1); });
        __syncthreads();
      }
      if (is_first_warp()) {
        see_to_pools(next, has_now, has_next, left == 1);
      } else if constexpr (kSendsLate) {
        send_listed(view_, member_, datum_, now);
      }
      __syncthreads();
      if (!has_next) break;
    }
    leave();
  }

 private:
  static WARPFUSE_INLINE bool is_first_warp() { return threadIdx.x < kWarpThreads; }

  /// `index` counts the block's slots.
  WARPFUSE_INLINE Seat seat_at(int index) const {
    const bool is_taken = index < member_.plan.tiles * kLanes;
    const Place place = {datum_, member_.plan.first_tile + (is_taken ? index / kLanes : 0), index % kLanes};
    Seat seat = {is_taken, place, view_.tile_plans[place.tile], member_.tables.tile_pools[place.tile]};
    load(seat.neuron, view_.neuron(place), kCarried | kSteady | kFeatures);
    return seat;
  }

  WARPFUSE_INLINE void keep(const Seat& seat) const {
    if (seat.is_taken) store(seat.neuron, view_.neuron(seat.place), kCarried | kFeatures);
  }

  /// A warp goes through these together.
  template <class Visit>
  WARPFUSE_INLINE void for_each_seat(Visit visit) {
    for (int index = threadIdx.x; index - lane_index() < member_.plan.tiles * kLanes; index += blockDim.x) {
      if constexpr (kHoldsNeurons) return visit(held_);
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
    if (threadIdx.x < 2) member_.head().counts[threadIdx.x] = {};
    if constexpr ((kFeatures & kDrivesPulvinar) != 0) {
      for (int index = threadIdx.x; index < member_.plan.tiles * kLanes; index += blockDim.x) {
        const Place place = {datum_, member_.plan.first_tile + index / kLanes, index % kLanes};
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

  WARPFUSE_INLINE void take(Seat& seat, const Clock& clock) const {
    if (seat.is_taken)
      seat.arrivals =
          take_sums<float>(view_, facts_of(member_.tables, seat.tile.layer).plan, seat.place, clock);
  }

  /// `is_last` is no template parameter: two copies of the formulas might not be rounded alike.
  WARPFUSE_INLINE void update(Seat& seat, const Clock& clock, const Arrivals<int32_t>& arrivals,
                              bool is_last) const {
    if (!seat.is_taken) return;
    const LayerFacts layer = facts_of(member_.tables, seat.tile.layer);
    const Site site{view_, layer.params, layer.plan, seat.tile, member_.head().modulators, seat.place, clock};
    Neuron<float>& n = seat.neuron;
    const auto cleared = Neuron<float>();
#define WARPFUSE_FORGET(member, name, feature) \
  if (feature == kShown) n.member = cleared.member;
    WARPFUSE_NEURON_VARIABLES(WARPFUSE_FORGET)
#undef WARPFUSE_FORGET
    update_neuron(site, member_.pools()[seat.pools.pool].surroundings, conductances_of<float>(arrivals),
                  is_last, n);
    if (is_last) store(n, view_.neuron(seat.place), kShown);
    list_sendings(site, member_, n);
  }

  WARPFUSE_INLINE void sum(const Seat& seat, bool is_last) const {
    const auto add = [&]<bool IsLast>() {
      const auto sums_for = [&](int local_pool) {
        PoolSums<int32_t> sums{};
        add_neuron(sums, seat.neuron, conductances_of<float>(seat.arrivals).excitatory,
                   seat.is_taken ? real_lanes<float>(seat.tile, seat.place.lane) : 0,
                   member_.pools()[local_pool].plan.inverse_units, IsLast);
        return sums;
      };
      add_to_pools<IsLast>(member_.pools()[seat.pools.layer], seat.is_taken, sums_for(seat.pools.layer));
      const bool has_pool = seat.is_taken && seat.pools.pool != seat.pools.layer;
      if (__any_sync(~0U, has_pool))
        add_to_pools<IsLast>(member_.pools()[seat.pools.pool], has_pool, sums_for(seat.pools.pool));
    };
    is_last ? add.template operator()<true>() : add.template operator()<false>();
  }

  WARPFUSE_INLINE void see_to_pools(const Clock& next, bool has_now, bool has_next, bool is_last) {
    const int phase = barrier_.phase();
    if (has_next) {
      post_sums(member_, phase, is_last);
      barrier_.arrive();
    }
    if (lane_index() == 0) member_.head().counts[next.cycle & 1] = {};
    if (has_now) update_modulators(view_, member_);
    if (!has_next) return;
    barrier_.wait();
    import_sums(member_, phase, is_last);
    update_pools(view_, member_, next.cycle, is_last);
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
  view.delay_slots = kSizes.delay_slots, view.minus_cycles = kSizes.minus_cycles;
  view.trial_cycles = kSizes.trial_cycles, view.trial_bins = kSizes.trial_bins;
  const Member member(arguments.tables);
  TeamBarrier barrier(member);
  for (int datum = member.team; datum < view.ndata; datum += member.tables.teams)
    Run(view, member, barrier, datum).run(arguments.clock, arguments.count);
}

}  // namespace warpfuse::spike
