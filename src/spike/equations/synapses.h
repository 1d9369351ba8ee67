// From changes to weights: at once in the linear weight, and every so many patterns in the slow one.
#pragma once

#include "spike/equations/layer_types.h"
#include "spike/equations/rules.h"

namespace warpfuse::spike {

/// What View::strengths holds for a weight. One that is too strong stays so, and is reported when it is sent.
template <class R>
WARPFUSE_INLINE R strength_of(const PathParams& p, R weight) {
  return smaller(p.scale * kConductanceUnits * weight, kMaxConductance * kConductanceUnits);
}

WARPFUSE_INLINE bool carries_bursts(const PathParams& p) { return p.type == PathType::kCtCtxt; }

/// What a group with those `strengths` adds to its inlet when it sends context.
template <class R>
WARPFUSE_INLINE IntOf<R> context_sent(IntOf<R> strengths, float burst) {
  return truncated(smaller(real_from_bits(strengths) * burst, kMaxConductance * kConductanceUnits));
}

/// A weight over its slow weight: from 0 to 2, and steepest in the middle.
template <class R>
WARPFUSE_INLINE R contrast(R linear, float gain) {
  if (gain == 1) return 2 * linear;
  const R odds = (1 - linear) / linear, square = odds * odds;
  return linear <= 0   ? 0.0F
         : linear >= 1 ? 2.0F
                       : 2 / (1 + (gain == 6 ? square * square * square : power(odds, gain)));
}

template <class R>
WARPFUSE_INLINE R inverse_contrast(R ratio, float gain) {
  const R half = clamped(0.5F * ratio, 0, 1);
  return gain == 1 ? half : half <= 0 ? 0.0F : 1 / (1 + power((1 - half) / half, 1 / gain));
}

/// The synapses of one column.
template <class R>
struct Synapses {
  WARPFUSE_INLINE Synapses(const View& whole, int index, int first_lane)
      : view(whole),
        column(whole.column_plans[index]),
        params(whole.path_params[column.path]),
        path(whole.path_plans[column.path]),
        lane(first_lane),
        means(whole.column_means + int64_t{index} * 2 * kLanes + first_lane) {}

  WARPFUSE_INLINE R& at(float* array, int entry) const {
    return lanes_at<R>(array + int64_t{entry} * kLanes + lane);
  }
  WARPFUSE_INLINE R& mean(int which) const { return lanes_at<R>(means + which * kLanes); }
  WARPFUSE_INLINE int end() const { return column.first_entry + column.entries; }
  WARPFUSE_INLINE int end_of_chunk(int first_entry) const {
    return smaller(first_entry + kChunkEntries, end());
  }
  WARPFUSE_INLINE auto exist(int entry) const {
    const IntOf<R> bits = by_lane<IntOf<R>>([](int i) { return 1 << i; }) << lane;
    return (bits & static_cast<int32_t>(view.entries[entry].lanes)) != 0;
  }

  WARPFUSE_INLINE void set_weight(int entry, R weight) const {
    weight = exist(entry) ? weight : 0.0F;
    if (any(!(weight >= 0 && weight <= kMaxWeight))) {
      raise_to(view.faults->diverged_path, column.path + 1);
      return;
    }
    at(view.weights, entry) = weight;
    const R strength = strength_of(params, weight);
    lanes_at<R>(view.strengths + int64_t{view.entries[entry].group} * kLanes + lane) =
        carries_bursts(params) ? bits_of(strength) : truncated(strength);
  }

  WARPFUSE_INLINE void apply(int entry, R change) const {
    if (!any(change != 0)) return;
    R& linear = at(view.linear_weights, entry);
    const R weight = at(view.weights, entry);
    if (path.rule == Rule::kBla) {
      linear = change != 0 ? larger(0.0F, weight + change) : linear;
      set_weight(entry, change != 0 ? linear : weight);
      return;
    }
    at(view.slow_changes, entry) += change;
    // In this order a NaN survives, to be reported.
    linear = smaller(1.0F, larger(0.0F, linear + change));
    set_weight(entry, change != 0 ? at(view.slow_weights, entry) * contrast(linear, params.slow.sigmoid_gain)
                                  : weight);
  }

  WARPFUSE_INLINE bool adapts_slowly() const {
    return params.slow.adapts && !is_taught(view.layer_params[path.receiver].type);
  }
  WARPFUSE_INLINE R bounded_slow_change(int entry) const {
    const R change = at(view.slow_changes, entry), slow = at(view.slow_weights, entry);
    return change * (change >= 0 ? params.slow.range.max - slow : slow - params.slow.range.min);
  }

  const View& view;
  Column column;
  const PathParams& params;
  const PathPlan& path;
  int lane;
  float* means;
};

/// What would be subnormal becomes the least normal number, so that it still counts as a change.
template <class R>
WARPFUSE_INLINE R unmagnified(R change) {
  constexpr float kLeastNormal = 0x1p-126F, kLost = kLeastNormal * kMagnification * 0x1p-24F;
  const R size = magnitude(change);
  return size <= kLost                          ? 0.0F
         : size < kLeastNormal * kMagnification ? kLeastNormal
                                                : change * (1 / kMagnification);
}

/// With `is_fused`, a pathway that subtracts no mean skips View::changes, and is done.
template <class R>
WARPFUSE_INLINE void compute_changes(const View& view, const Clock& clock, const Chunk& chunk, int lane,
                                     bool is_fused) {
  const Synapses<R> synapses(view, chunk.column, lane);
  const int first = chunk.first_entry, count = synapses.end_of_chunk(first) - first;
  Block<R> block{view, synapses.params, synapses.path, clock, {0, synapses.column.tile, lane}, first, count};
  WARPFUSE_UNROLL_ON_BOTH
  for (int i = 0; i < kChunkEntries; ++i) {
    const int entry = first + smaller(i, count - 1);
    block.sender_slots[i] = view.entries[entry].sender_slot;
    block.linear_weights[i] = synapses.at(view.linear_weights, entry);
  }
  learn(block);

  WARPFUSE_UNROLL
  for (int i = 0; i < kChunkEntries; ++i) {
    if (i >= count) break;
    R change = synapses.exist(first + i) ? block.changes[i] : 0.0F;
    if (is_magnified(synapses.path.rule)) change = unmagnified(change);
    if (is_fused && synapses.params.learning.mean_subtraction == 0) {
      synapses.apply(first + i, change);
    } else {
      synapses.at(view.changes, first + i) = change;
    }
  }
}

/// Over those of a receiver's synapses that change at all.
template <class R>
WARPFUSE_INLINE void average_changes(const View& view, int column, int lane) {
  const Synapses<R> synapses(view, column, lane);
  const float share = synapses.params.learning.mean_subtraction;
  R sum{}, count{};
  for (int entry = synapses.column.first_entry; share != 0 && entry < synapses.end(); ++entry) {
    const R change = synapses.at(view.changes, entry);
    sum += change, count += change != 0 ? splat<R>(1) : 0.0F;
  }
  synapses.mean(0) = count > 1 ? share * (sum / count) : 0.0F;
}

template <class R>
WARPFUSE_INLINE void apply_changes(const View& view, const Chunk& chunk, int lane, bool is_fused) {
  const Synapses<R> synapses(view, chunk.column, lane);
  if (is_fused && synapses.params.learning.mean_subtraction == 0) return;
  const R mean = synapses.mean(0);
  for (int entry = chunk.first_entry; entry < synapses.end_of_chunk(chunk.first_entry); ++entry) {
    R& change = synapses.at(view.changes, entry);
    synapses.apply(entry, change != 0 ? change - mean : 0.0F);
    change = R{};
  }
}

template <class R>
WARPFUSE_INLINE void average_slow_changes(const View& view, int column, int lane) {
  const Synapses<R> synapses(view, column, lane);
  if (!synapses.adapts_slowly()) return;
  R changes{}, weights{}, count{};
  for (int entry = synapses.column.first_entry; entry < synapses.end(); ++entry) {
    changes += synapses.bounded_slow_change(entry), weights += synapses.at(view.weights, entry);
    count += synapses.exist(entry) ? splat<R>(1) : 0.0F;
  }
  synapses.mean(0) = changes / larger(count, 1.0F), synapses.mean(1) = weights / larger(count, 1.0F);
}

/// The slow weight takes in what has been learned, which leaves the weight as it is. Then all of a receiver's
/// weights are scaled towards its target activity.
template <class R>
WARPFUSE_INLINE void adapt_slowly(const View& view, const Chunk& chunk, int lane) {
  // Far outside any slow range. Only very many data at once overshoot so.
  constexpr float kLeastSlowWeight = 1e-3F;
  const Synapses<R> synapses(view, chunk.column, lane);
  const SlowWeightParams& p = synapses.params.slow;
  const LayerParams& receiver = view.layer_params[synapses.path.receiver];
  const bool adapts = synapses.adapts_slowly(),
             scales = is_rescaled(receiver) && synapses.params.inlet != Inlet::kInhibitory;
  if (!adapts && !scales) return;
  const UnitMeans* units = view.unit_means + synapses.column.tile * kLanes + lane;
  const R scaling =
      -receiver.target_activity.scaling_rate * by_lane<R>([&](int i) { return units[i].share_error; });

  for (int entry = chunk.first_entry; entry < synapses.end_of_chunk(chunk.first_entry); ++entry) {
    R slow = synapses.at(view.slow_weights, entry), linear = synapses.at(view.linear_weights, entry);
    if (adapts) {
      slow += p.rate * (synapses.bounded_slow_change(entry) - p.mean_subtraction * synapses.mean(0));
      slow = clamped(slow, kLeastSlowWeight, kMaxWeight / 2);
      linear = inverse_contrast(synapses.at(view.weights, entry) / slow, p.sigmoid_gain);
      linear -= clamped(p.high_mean_decay * (synapses.mean(1) - p.high_mean), 0, p.high_mean_decay) * linear;
      synapses.at(view.slow_changes, entry) = R{};
      synapses.at(view.slow_weights, entry) = slow;
    }
    if (scales) linear = larger(0.0F, linear + (scaling >= 0 ? 1 - linear : linear) * scaling * slow);
    synapses.at(view.linear_weights, entry) = linear;
    synapses.set_weight(entry, slow * contrast(linear, p.sigmoid_gain));
  }
}

}  // namespace warpfuse::spike
