// The Source, Sink and Head of a fused pass of second order.
//
// There each sample takes two rows, which one lane holds: values in the upper and tangents in the lower. So
// the layers run as on a batch of twice the size, and only their elementwise steps know of Duals.
#pragma once

#include "field/cuda/kernels/mlp.cuh"

namespace warpfuse::field {

WARPFUSE_INLINE int dual_sample_of(int first_row, int tile) { return sample_of(first_row, tile, 0) / 2; }

/// An encoding's features in fp32, with a row of Duals for each, and later their gradients.
class DualFeatures {
 public:
  WARPFUSE_INLINE explicit DualFeatures(const SegmentArguments& arguments)
      : arguments_(arguments),
        n_samples_(arguments.n_samples / 2),
        tangent_unit_(arguments.head.tangent_unit.value()) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int) const {}

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
    const float per_unit = 1 / tangent_unit_;
    for_each_octet<Tiles, Cols>([&](int tile, int octet) {
      const float2* column = column_at(min(dual_sample_of(first, tile), n_samples_ - 1), octet);
      const float2 left = column[0], right = column[arguments_.dual_stride];
      fragment.pair[tile][octet][0] = pack(left.x, right.x);
      fragment.pair[tile][octet][1] = pack(left.y * per_unit, right.y * per_unit);
    });
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void store(const Fragment<Tiles, Cols>& deltas, int first) const {
    const float unit = arguments_.head.unit.value();
    for_each_octet<Tiles, Cols>([&](int tile, int octet) {
      if (dual_sample_of(first, tile) >= n_samples_) return;
      float2* column = column_at(dual_sample_of(first, tile), octet);
      const float2 values = unpack(deltas.pair[tile][octet][0]),
                   tangents = unpack(deltas.pair[tile][octet][1]);
      column[0] = {values.x * unit, tangents.x * unit * tangent_unit_};
      column[arguments_.dual_stride] = {values.y * unit, tangents.y * unit * tangent_unit_};
    });
  }

 private:
  /// The first of the lane's two in an octet.
  WARPFUSE_INLINE float2* column_at(int sample, int octet) const {
    return reinterpret_cast<float2*>(arguments_.duals) +
           ((8 * octet + lane_column()) * arguments_.dual_stride + sample);
  }

  const SegmentArguments& arguments_;
  const int n_samples_;
  const float tangent_unit_;
};

/// Starts from the caller's gradients, and gives the outputs' tangents.
template <int Outputs, Activation Kind>
class DualHead {
 public:
  WARPFUSE_INLINE explicit DualHead(const SegmentArguments& arguments)
      : arguments_(arguments.head),
        per_unit_(1 / arguments.head.unit.value()),
        tangent_unit_(arguments.head.tangent_unit.value()) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_rows<Tiles, Outputs>(arguments_.target, first / 2);
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void fetch(Accumulator<Tiles, Cols>& given, int first) const {
    given = {};
    for_each_output<Tiles>(
        first, [&](int sample, int output, auto&& at) { at(given, 0) = arguments_.target(sample, output); });
  }

  template <int Tiles, int PaddedCols, int Cols>
  WARPFUSE_INLINE void deltas(Fragment<Tiles, PaddedCols>& result, const Accumulator<Tiles, Cols>& sums,
                              const Accumulator<Tiles, Cols>& given, int first) const {
    Accumulator<Tiles, PaddedCols> exact = {};
    for_each_output<Tiles>(first, [&](int sample, int output, auto&& at) {
      const auto prediction = activate<Kind>(variable(Dual<float>{at(sums, 0), at(sums, 1)}));
      const Dual<float> delta = prediction.tangent * (per_unit_ * at(given, 0));
      at(exact, 0) = saturated_if_finite(delta.value);
      at(exact, 1) = saturated_if_finite(delta.tangent);
      if (arguments_.output.data != nullptr)
        arguments_.output(sample, output) = tangent_unit_ * prediction.value.tangent;
    });
    result = packed(exact, pack<>);
  }

  WARPFUSE_INLINE float loss() const { return 0; }

 private:
  /// Calls `visit(sample, output, at)` for the lane's real outputs. `at(accumulator, half)` is the value or
  /// the tangent in their place.
  template <int Tiles, class Visit>
  WARPFUSE_INLINE void for_each_output(int first, Visit&& visit) const {
    for_each_pair<Tiles, round_up(Outputs, 8)>([&](int tile, int octet, int second) {
      const int sample = dual_sample_of(first, tile), output = 8 * octet + lane_column() + second;
      if (8 * octet + second >= Outputs || output >= Outputs || sample >= arguments_.target.rows()) return;
      visit(
          sample, output, [&](auto& accumulator, int half) -> auto& {
            auto& pair = accumulator.pair[tile][octet][half];
            return second == 0 ? pair.x : pair.y;
          });
    });
  }

  const HeadArguments& arguments_;
  const float per_unit_;
  const float tangent_unit_;
};

}  // namespace warpfuse::field
