// The rules of learning: what one datum's trial changes in a chunk of synapses.
#pragma once

#include "spike/equations/view.h"

namespace warpfuse::spike {

/// A value for each entry of a chunk.
template <class R>
struct PerEntry {
  WARPFUSE_INLINE R& operator[](int entry) { return values[entry]; }
  WARPFUSE_INLINE const R& operator[](int entry) const { return values[entry]; }

  R values[kChunkEntries];
};

/// One tile of receivers and up to kChunkEntries senders. Entries past `count` repeat the last sender, so
/// that loops need no bound, and what is worked out for them is dropped.
template <class R>
struct Block {
  WARPFUSE_INLINE NeuronAt<R> receiver() const { return {view.neuron(place)}; }
  WARPFUSE_INLINE const Modulators& modulators() const { return view.modulators[place.datum]; }
  WARPFUSE_INLINE Place place_of(int entry) const {
    const auto slot = static_cast<uint32_t>(sender_slots[entry]);
    return {place.datum, static_cast<int>(slot / kLanes), static_cast<int>(slot % kLanes)};
  }
  WARPFUSE_INLINE NeuronAt<float> sender(int entry) const { return {view.neuron(place_of(entry))}; }

  WARPFUSE_INLINE R trace(int entry, int which = 0) const { return traces[which][entry]; }
  WARPFUSE_INLINE void set_trace(int entry, R value, int which = 0) { traces[which][entry] = value; }
  /// The trace after it has taken in `value`.
  WARPFUSE_INLINE R next_trace(int entry, R value) const {
    R next = trace(entry);
    approach(next, value, params.learning.trace_rate);
    return view.most_traces == 0 || params.learning.trace_rate == 1 ? value : next;
  }

  /// A weight moves the more slowly the nearer it is to the bound that it moves towards.
  WARPFUSE_INLINE void add_bounded(int entry, R change) {
    changes[entry] +=
        params.learning.rate * (change * (change > 0 ? 1 - linear_weights[entry] : linear_weights[entry]));
  }

  /// `learn` finds the datum in `place`. Its traces, of which the rule has at `most` so many, are all loaded
  /// before and all stored after, since no load can start ahead of a store.
  template <class Learn>
  WARPFUSE_INLINE void for_each_datum(int most, Learn learn) {
    const auto for_kept_traces = [&](auto visit) {
      if (view.most_traces == 0 || path.traces == 0) return;
      const int64_t stride = int64_t{view.ndata} * path.traces * kLanes;
      float* kept = view.traces + (path.first_trace + place.datum * path.traces) * kLanes +
                    (first_entry - path.first_entry) * stride + place.lane;
      WARPFUSE_UNROLL_ON_BOTH
      for (int i = 0; i < kChunkEntries; ++i, kept = worked_out(kept + stride)) {
        if (most > 0 && i < count) visit(traces[0][i], lanes_at<R>(kept));
        if (most > 1 && i < count) visit(traces[1][i], lanes_at<R>(kept + kLanes));
      }
    };
    for (place.datum = 0; place.datum < view.ndata; ++place.datum) {
      WARPFUSE_UNROLL_ON_BOTH
      for (int i = 0; i < kChunkEntries; ++i) forget(sender_slots[i]);
      for_kept_traces([](R& held, const R& kept) { held = kept; });
      learn();
      for_kept_traces([](const R& held, R& kept) { kept = held; });
    }
  }

  /// The same, with a call for each entry.
  template <class Learn>
  WARPFUSE_INLINE void for_each_synapse(int most, Learn learn) {
    for_each_datum(most, [&] {
      WARPFUSE_UNROLL
      for (int i = 0; i < kChunkEntries; ++i) learn(i);
    });
  }

  const View& view;
  /// Copies, which no store can change.
  PathParams params;
  PathPlan path;
  Clock clock;
  Place place;
  int first_entry;
  int count;
  PerEntry<int> sender_slots;
  PerEntry<R> linear_weights;
  /// Summed over the data so far.
  PerEntry<R> changes;
  /// Of the present datum. They mean nothing if the pathway keeps none.
  PerEntry<R> traces[2];
};

/// The calcium of a block's neurons for its present datum, from one bin of the ring on.
template <class R>
struct Bins {
  WARPFUSE_INLINE Bins(const Block<R>& block, int ring_bin) {
    const View& view = block.view;
    float* first = view.calcium_bins + view.bin_index({block.place.datum, 0, 0}, ring_bin);
    const auto of = [&](Place place) {
      place.datum = 0;
      return worked_out(first + view.bin_index(place, 0));
    };
    receivers = of(block.place);
    WARPFUSE_UNROLL_ON_BOTH
    for (int i = 0; i < kChunkEntries; ++i) senders[i] = of(block.place_of(i));
  }

  WARPFUSE_INLINE R receiver(int64_t bin) const {
    return lanes_at<R>(receivers + bin * kLanes) * (1 / kMagnification);
  }

  /// Adds to each sum its sender's calcium in that bin, times `factor`.
  WARPFUSE_INLINE void accumulate(PerEntry<R>& sums, int64_t bin, R factor) const {
    WARPFUSE_UNROLL_ON_BOTH
    for (int i = 0; i < kChunkEntries; ++i) sums[i] += factor * senders[i][bin * kLanes];
  }

  float* receivers;
  PerEntry<const float*> senders;
};

/// The receiver's error, credited to the senders that were active together with it before it learned.
template <class R>
WARPFUSE_INLINE void learn_in_cortex(Block<R>& block, int cycles, bool is_timed) {
  const View& view = block.view;
  const Place& place = block.place;
  const int bins = cycles / kBinCycles;
  R learns = block.receiver().learns(), signal = block.receiver().learning_signal(), skipped{};
  int first = bin_of(view.trial_cycles - 1 - cycles), span = bins;
  if (is_timed) {
    // Each receiver has a window of its own, and the span covers them all.
    const auto cycle = [&](int lane) {
      return smaller(larger(view.timing(place, lane).learning_cycle, 0), view.trial_cycles);
    };
    first = bin_of(-cycles), span = bins + view.trial_bins + 1;
    learns = by_lane<R>(
        [&](int lane) { return cycle(lane) == view.timing(place, lane).learning_cycle ? 1.0F : 0.0F; });
    signal = by_lane<R>([&](int lane) {
      return view.signal_bins[view.bin_index(place, view.ring_bin(block.clock, bin_of(cycle(lane)))) + lane];
    });
    skipped = by_lane<R>([&](int lane) { return static_cast<float>(bin_of(cycle(lane) - cycles) - first); });
  }
  if (!any(learns > 0)) return;

  PerEntry<R> sums{};
  // In stretches that do not wrap round the ring, whose loads lie at fixed distances.
  for (int done = 0, bin = view.ring_bin(block.clock, first); done < span;
       done += view.ring_bins() - bin, bin = 0) {
    const int stretch = smaller(span - done, view.ring_bins() - bin);
    const Bins<R> calcium(block, bin);
    WARPFUSE_UNROLL_TO_WAIT_LESS
    for (int i = 0; i < stretch; ++i) {
      const R into_window = static_cast<float>(done + i) - skipped, receiver = calcium.receiver(i);
      calcium.accumulate(sums, i,
                         into_window >= 0 && into_window < static_cast<float>(bins) ? receiver : 0.0F);
    }
  }
  const float threshold = kMagnification * block.params.learning.threshold;
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kChunkEntries; ++i) {
    const R coincidence = sums[i] * (8 / static_cast<float>(bins)), trace = block.next_trace(i, coincidence);
    block.set_trace(i, learns > 0 ? trace : block.trace(i));
    block.add_bounded(i, learns > 0 && coincidence > threshold ? trace * signal : 0.0F);
  }
}

/// Each synapse's coincidences over the trial, with `weight(bin)` on each. With `pairs_bins` a bin is first
/// averaged with the one before, on both sides.
template <class R, class Weight>
WARPFUSE_INLINE PerEntry<R> weighted_coincidences(const Block<R>& block, Weight weight) {
  const View& view = block.view;
  const Bins<R> calcium(block, view.ring_bin(block.clock, 0));
  const auto pair = [&](int i) {
    return 0.25F * weight(i) * (calcium.receiver(i) + calcium.receiver(i - 1));
  };
  const bool pairs = block.params.learning.pairs_bins;
  PerEntry<R> sums{};
  WARPFUSE_UNROLL_TO_WAIT_LESS
  for (int i = 0; i < view.trial_bins; ++i) {
    R factor = pairs && i > 0 ? pair(i) : weight(i) * calcium.receiver(i);
    if (pairs && i + 1 < view.trial_bins) factor += pair(i + 1);
    calcium.accumulate(sums, i, factor);
  }
  return sums;
}

/// Late coincidences, when the layer is taught, less earlier ones.
template <class R>
WARPFUSE_INLINE void learn_from_target(Block<R>& block) {
  const float* potentiation = block.view.bin_weights;
  const float* depression = potentiation + block.view.trial_bins;
  const float gain = block.params.learning.potentiation_gain;
  const PerEntry<R> errors =
      weighted_coincidences(block, [&](int bin) { return gain * potentiation[bin] - depression[bin]; });
  const R rate = block.receiver().receiver_rate();
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kChunkEntries; ++i) block.add_bounded(i, rate * errors[i]);
  if (block.view.most_traces == 0 || block.path.traces == 0) return;
  const PerEntry<R> earlier = weighted_coincidences(block, [&](int bin) { return depression[bin]; });
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kChunkEntries; ++i) block.set_trace(i, block.next_trace(i, earlier[i]));
}

/// The receiver's error, credited to what the last trial sent.
template <class R>
WARPFUSE_INLINE void learn_context(Block<R>& block, int entry) {
  const NeuronAt<R> receiver = block.receiver();
  const R trace = block.next_trace(entry, splat<R>(block.sender(entry).magnified_burst()));
  block.set_trace(entry, trace);
  block.add_bounded(
      entry, trace * (receiver.learning_ca_p() - receiver.learning_ca_d()) * receiver.eligibility_factor());
}

template <class R>
WARPFUSE_INLINE void learn_by_hebb(Block<R>& block, int entry) {
  const HebbParams& p = block.params.hebb;
  const float sender = block.sender(entry).learning_ca_p();
  const R weight = block.linear_weights[entry];
  block.changes[entry] += block.params.learning.rate * block.receiver().learning_ca_p() *
                          (p.up * sender * (1 - weight) - p.down * (1 - sender) * weight);
}

/// A salient cue leaves a trace, which the outcome turns into a change.
template <class R>
WARPFUSE_INLINE void learn_in_amygdala(Block<R>& block, int entry, const Modulators& m) {
  const BlaPathParams& p = block.params.bla;
  const float burst = block.sender(entry).burst();
  if (m.has_reward > 0) {
    const NeuronAt<R> receiver = block.receiver();
    const R trace = p.us_share * burst + (1 - p.us_share) * block.trace(entry);
    const R rise = receiver.ca_p() - receiver.previous_ca_d();
    const R activity = receiver.ca_d() < block.params.learning.threshold ? 0.0F : receiver.ca_d();
    block.add_bounded(
        entry, receiver.receiver_rate() * trace * (rise < 0 ? p.negative_share * rise : rise) * activity);
    block.set_trace(entry, R{});
  } else if (m.ach > p.ach_threshold) {
    block.set_trace(entry, block.next_trace(entry, splat<R>(m.ach * burst)));
  }
}

/// Decisions add to a trace, which dopamine at the outcome turns into a change.
template <class R>
WARPFUSE_INLINE void learn_in_matrix(Block<R>& block, int entry, const Modulators& m) {
  constexpr int kLastChange = 1;
  const MatrixPathParams& p = block.params.matrix;
  const NeuronAt<R> receiver = block.receiver();
  const R ca_d = receiver.ca_d(), credit = ca_d > block.params.learning.threshold ? p.credit * ca_d : 0.0F;
  const R decision = m.ach * block.sender(entry).ca_d() * (p.delta * (receiver.ca_p() - ca_d) + credit);
  R change{};
  if (m.has_reward > 0) {
    const R trace =
        block.trace(entry) + (p.learns_from_reward_activity ? (1 - m.goal_maintenance) * decision : R{});
    change = receiver.receiver_rate() * block.params.learning.rate * trace;
    block.set_trace(entry, R{});
  } else if (m.ach >= 0.1F) {
    block.set_trace(entry, block.trace(entry) + decision * receiver.receiver_rate());
  } else {
    // As in emer/axon, a trial in which nothing is salient repeats the last change.
    change = block.trace(entry, kLastChange);
  }
  block.set_trace(entry, change, kLastChange);
  block.changes[entry] += change;
}

/// The error of the predicted reward, credited to the trial that made the prediction.
template <class R>
WARPFUSE_INLINE void learn_in_patch(Block<R>& block, int entry) {
  const NeuronAt<R> receiver = block.receiver();
  const R activity =
      receiver.previous_ca_d() < block.params.learning.threshold ? 0.0F : receiver.previous_ca_d();
  block.changes[entry] +=
      receiver.receiver_rate() * block.params.learning.rate * block.sender(entry).previous_ca_d() * activity;
}

/// For all data.
template <class R>
WARPFUSE_INLINE void learn(Block<R>& block) {
  const View& view = block.view;
  const auto is = [&](Rule rule) {
    return (view.rules >> static_cast<int>(rule) & 1) != 0 && block.path.rule == rule;
  };
  if (is(Rule::kCortex)) {
    const int cycles = view.layer_params[block.path.receiver].timing.coincidence_cycles;
    const bool is_timed = (view.features & kTimed) != 0 && view.layer_plans[block.path.receiver].has(kTimed);
    return block.for_each_datum(1, [&] { learn_in_cortex(block, cycles, is_timed); });
  }
  if (is(Rule::kTarget)) return block.for_each_datum(1, [&] { learn_from_target(block); });
  if (is(Rule::kContext)) return block.for_each_synapse(1, [&](int i) { learn_context(block, i); });
  if (is(Rule::kHebb)) return block.for_each_synapse(0, [&](int i) { learn_by_hebb(block, i); });
  if (is(Rule::kBla))
    return block.for_each_synapse(1, [&](int i) { learn_in_amygdala(block, i, block.modulators()); });
  if (is(Rule::kMatrix))
    return block.for_each_synapse(2, [&](int i) { learn_in_matrix(block, i, block.modulators()); });
  if (is(Rule::kPatch)) return block.for_each_synapse(0, [&](int i) { learn_in_patch(block, i); });
}

}  // namespace warpfuse::spike
