// Fits one of BC7's lines to some of a block's texels. Each lane of a vector holds another block.
//
// Like all of Highway's per-target code, this header is read once for each instruction set.
#if defined(WARPFUSE_BC7_LINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFUSE_BC7_LINE_INL_H
#undef WARPFUSE_BC7_LINE_INL_H
#else
#define WARPFUSE_BC7_LINE_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

#include "texture/blocks/bc7_format.h"

HWY_BEFORE_NAMESPACE();
namespace warpfuse::texture::bc7::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Floats = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;

/// More than any block's squared error.
inline constexpr float kForbidden = 1e8F;
/// Keeps a divisor from being 0.
inline constexpr float kTiny = 1e-20F;

HWY_INLINE Floats all(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Floats square(Floats x) { return x * x; }
HWY_INLINE Floats clamped(Floats x, float most) { return hn::Min(hn::Max(x, all(0)), all(most)); }

/// For arrays and structs of vectors. Empty braces leave NEON's unset, though a struct still needs them: GCC
/// would compile its implicit constructor for the baseline, into which theirs cannot be inlined.
template <class Vectors>
HWY_INLINE void set_zero(Vectors& vectors) {
  std::memset(static_cast<void*>(&vectors), 0, sizeof vectors);
}

template <int N>
HWY_INLINE Floats dot(const Floats (&a)[N], const Floats (&b)[N]) {
  Floats sum = a[0] * b[0];
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

HWY_INLINE void replace_if(Mask lanes, Floats with, Floats& value) {
  value = hn::IfThenElse(lanes, with, value);
}

template <class Element, int N>
HWY_INLINE void replace_if(Mask lanes, const Element (&with)[N], Element (&values)[N]) {
  for (int i = 0; i < N; ++i) replace_if(lanes, with[i], values[i]);
}

/// One channel of a block.
struct Channel {
  Floats values[kBlockTexels];
  /// What multiplies each value's squared error: kForbidden where it must be exact, else 1.
  Floats costs[kBlockTexels];
};

/// Sums over texels of N channels. They are whole numbers below 2^24, so floats hold them exactly.
template <int N>
struct Moments {
  Floats count;
  Floats sums[N];
  /// The lower triangle, by rows.
  Floats products[N * (N + 1) / 2];

  /// `share` is 0 or 1.
  HWY_INLINE void add(const Channel* channels, int texel, Floats share) {
    count += share;
    for (int row = 0, i = 0; row < N; ++row) {
      const Floats value = channels[row].values[texel] * share;
      sums[row] += value;
      for (int col = 0; col <= row; ++col) products[i++] += value * channels[col].values[texel];
    }
  }
};

/// The direction in which texels vary most, and their squared distances from their mean: in all, and along
/// it.
template <int N>
struct Spread {
  /// Of any length, and 0 if the texels are all the same.
  Floats axis[N];
  Floats total;
  Floats along;
};

/// One step of power iteration is enough, from the covariances of the channel that varies most.
template <int N>
HWY_INLINE Spread<N> spread_of(const Moments<N>& moments) {
  const Floats per_texel = all(1) / moments.count;
  Floats scatter[N][N];
  for (int row = 0, i = 0; row < N; ++row) {
    for (int col = 0; col <= row; ++col) {
      scatter[row][col] = scatter[col][row] =
          (moments.products[i++] * moments.count - moments.sums[row] * moments.sums[col]) * per_texel;
    }
  }
  Spread<N> spread{.total = all(0)};
  Floats start[N];
  set_zero(start);
  Floats widest = all(0);
  for (int row = 0; row < N; ++row) {
    replace_if(scatter[row][row] > widest, scatter[row], start);
    widest = hn::Max(widest, scatter[row][row]);
    spread.total += scatter[row][row];
  }
  for (int row = 0; row < N; ++row) spread.axis[row] = dot(scatter[row], start);
  spread.along = dot(spread.axis, spread.axis) / (dot(spread.axis, start) + all(kTiny));
  return spread;
}

struct Precision {
  int end_bits;
  LowBit low_bit;
  int index_bits;
};

template <int N>
struct Line {
  Floats ends[2][N];
  Floats indices[kBlockTexels];
  Floats error;
};

/// The value near `x` that an end can have, given `stored_bits` and below them `low_bits` (0 or 1) of value
/// `low`.
HWY_INLINE Floats representable(Floats x, int stored_bits, int low_bits, int low) {
  const int codes = 1 << (stored_bits + low_bits);
  const auto step = static_cast<float>(1 << low_bits);
  const Floats stored = hn::Round(x * all((codes - 1) / (255 * step)) - all(low / step));
  const Floats code = clamped(stored, (1 << stored_bits) - 1) * all(step) + all(low);
  // This is widened().
  return hn::Floor(code * all(256.0F / codes * (1 + 1.0F / codes)));
}

/// Fits the texels whose `shares` are 1, in N channels. It takes the best of three lines: their extent on
/// their principal axis, a slightly longer one, and what least squares gives for the indices of the better of
/// those.
template <int N>
class LineFit {
 public:
  HWY_INLINE LineFit(const Channel* channels, const Floats* shares, Precision precision)
      : channels_(channels), shares_(shares), precision_(precision) {
    set_zero(moments_);
    for (int i = 0; i < kBlockTexels; ++i) moments_.add(channels, i, shares[i]);
  }

  /// With one channel, the first line ends on the extreme texels, so some line always keeps 0 and 255 exact.
  Line<N> best() const {
    Floats wanted[2][N];
    span_axis(wanted);
    Line<N> best = rounded(wanted);
    lengthen(wanted);
    improve(wanted, best);
    solve_ends(best.indices, wanted);
    improve(wanted, best);
    return best;
  }

 private:
  void improve(const Floats (&wanted)[2][N], Line<N>& best) const {
    const Line<N> line = rounded(wanted);
    const Mask better = line.error < best.error;
    replace_if(better, line.ends, best.ends);
    replace_if(better, line.indices, best.indices);
    replace_if(better, line.error, best.error);
  }

  /// By half a step of the stored bits at each end. On a short line, rounding an end inward loses more than
  /// wider gaps between the points do: 0.5 dB on ChessKing's smooth colour map.
  HWY_INLINE void lengthen(Floats (&ends)[2][N]) const {
    Floats longest = all(kTiny);
    for (int c = 0; c < N; ++c) longest = hn::Max(longest, hn::Abs(ends[1][c] - ends[0][c]));
    const Floats scale = all(128.0F / (1 << precision_.end_bits)) / longest;
    for (int c = 0; c < N; ++c) {
      const Floats extra = (ends[1][c] - ends[0][c]) * scale;
      ends[0][c] -= extra;
      ends[1][c] += extra;
    }
  }

  HWY_INLINE Floats last_index() const { return all((1 << precision_.index_bits) - 1); }

  /// How far along its line an index lies, from 0 to 1.
  HWY_INLINE Floats weight_of(Floats index) const {
    return hn::Round(index * (all(64) / last_index())) * all(1.0F / 64);
  }

  HWY_INLINE Floats project(int texel, const Floats (&origin)[N], const Floats (&direction)[N]) const {
    Floats offset[N];
    for (int c = 0; c < N; ++c) offset[c] = channels_[c].values[texel] - origin[c];
    return dot(offset, direction);
  }

  HWY_INLINE void span_axis(Floats (&ends)[2][N]) const {
    const Spread<N> spread = spread_of(moments_);
    Floats mean[N];
    for (int c = 0; c < N; ++c) mean[c] = moments_.sums[c] / moments_.count;
    Floats reach[2] = {all(0), all(0)};
    for (int i = 0; i < kBlockTexels; ++i) {
      const Floats distance = project(i, mean, spread.axis) * shares_[i];
      reach[0] = hn::Min(reach[0], distance);
      reach[1] = hn::Max(reach[1], distance);
    }
    for (int end = 0; end < 2; ++end) {
      const Floats scale = reach[end] / (dot(spread.axis, spread.axis) + all(kTiny));
      for (int c = 0; c < N; ++c) ends[end][c] = mean[c] + spread.axis[c] * scale;
    }
  }

  HWY_INLINE void solve_ends(const Floats* indices, Floats (&ends)[2][N]) const {
    Floats weights = all(0);
    Floats squares = all(0);
    Floats products[N];
    set_zero(products);
    for (int i = 0; i < kBlockTexels; ++i) {
      const Floats weight = weight_of(indices[i]) * shares_[i];
      weights += weight;
      squares += square(weight);
      for (int c = 0; c < N; ++c) products[c] += weight * channels_[c].values[i];
    }
    // With one index for all, the line shrinks to their mean.
    const Floats variance = moments_.count * squares - square(weights);
    const Floats per_variance = hn::IfThenElseZero(variance > all(0), all(1) / variance);
    for (int c = 0; c < N; ++c) {
      const Floats slope = (moments_.count * products[c] - weights * moments_.sums[c]) * per_variance;
      ends[0][c] = (moments_.sums[c] - slope * weights) / moments_.count;
      ends[1][c] = ends[0][c] + slope;
    }
  }

  HWY_INLINE void round_ends(const Floats (&wanted)[2][N], Floats (&ends)[2][N]) const {
    const int low_bits = precision_.low_bit == LowBit::kNone ? 0 : 1;
    Floats odd_ends[2][N];
    Floats gain_if_odd[2] = {all(0), all(0)};
    for (int end = 0; end < 2; ++end) {
      for (int c = 0; c < N; ++c) {
        const Floats x = clamped(wanted[end][c], 255);
        ends[end][c] = representable(x, precision_.end_bits, low_bits, 0);
        if (low_bits == 0) continue;
        odd_ends[end][c] = representable(x, precision_.end_bits, low_bits, 1);
        Floats gain = square(ends[end][c] - x) - square(odd_ends[end][c] - x);
        // Only an even end can be transparent, and only an odd one opaque.
        if (c == kAlpha) replace_if(hn::Abs(x - all(127.5F)) > all(127), gain * all(kForbidden), gain);
        gain_if_odd[end] += gain;
      }
    }
    if (precision_.low_bit == LowBit::kPerLine)
      gain_if_odd[0] = gain_if_odd[1] = gain_if_odd[0] + gain_if_odd[1];
    for (int end = 0; end < 2 && low_bits != 0; ++end)
      replace_if(gain_if_odd[end] > all(0), odd_ends[end], ends[end]);
  }

  /// A line that the format can hold, with the error of what it decodes to.
  HWY_INLINE Line<N> rounded(const Floats (&wanted)[2][N]) const {
    Line<N> line{};
    round_ends(wanted, line.ends);
    Floats direction[N];
    for (int c = 0; c < N; ++c) direction[c] = line.ends[1][c] - line.ends[0][c];
    const Floats scale = last_index() / (dot(direction, direction) + all(kTiny));
    line.error = all(0);
    for (int i = 0; i < kBlockTexels; ++i) {
      line.indices[i] =
          hn::Round(hn::Min(hn::Max(project(i, line.ends[0], direction) * scale, all(0)), last_index()));
      const Floats weight = weight_of(line.indices[i]);
      Floats error = all(0);
      for (int c = 0; c < N; ++c) {
        const Floats decoded = hn::Floor(line.ends[0][c] + all(0.5F) + direction[c] * weight);
        error += square(decoded - channels_[c].values[i]) * channels_[c].costs[i];
      }
      line.error += error * shares_[i];
    }
    return line;
  }

  const Channel* channels_;
  const Floats* shares_;
  Precision precision_;
  Moments<N> moments_{};
};

}  // namespace warpfuse::texture::bc7::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
