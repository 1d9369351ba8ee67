#pragma once

#include "field/cuda/kernels/part.cuh"
#include "field/formulas/spherical_harmonics.h"

namespace warpfuse::field {

template <Place At, int Degree>
struct HarmonicsPart : PartInputs<At, Degree * Degree> {
  using Inputs = PartInputs<At, Degree * Degree>;
  using Inputs::Inputs, Inputs::kFirstCol;

  /// Each lane runs the whole recurrence, once for all octets, and keeps its own columns.
  template <int Octet>
  WARPFUSE_INLINE HalfPair pair(int first, int tile, int half) const {
    float point[3], mine[2] = {};
    this->load_point(point, sample_of(first, tile, half));
    spherical_harmonics<Degree>(point, [&](int feature, float value) {
      const int col = kFirstCol + feature;
      if (col / 8 == Octet) mine[col % 2] = col % 8 / 2 * 2 == lane_column() ? value : mine[col % 2];
    });
    return pack(mine[0], mine[1]);
  }

  template <class Features>
  WARPFUSE_INLINE void encode(const Features& features, const BlockSamples& samples) const {
    using T = typename Features::Number;
    samples.for_each<1>(false, [&](int sample, int) {
      T point[3];
      this->load_point(point, sample);
      spherical_harmonics<Degree>(
          point, [&](int feature, T value) { features.store({value}, sample, kFirstCol + feature); });
    });
  }

  template <class Features, class Add>
  WARPFUSE_INLINE void add_input_gradient(const Features& d_features, const BlockSamples& samples,
                                          Add&& add) const {
    using T = typename Features::Number;
    samples.for_each<3>(false, [&](int sample, int dim) {
      Dual<T> point[3];
#pragma unroll
      for (int d = 0; d < 3; ++d) point[d] = {this->template input<T>(sample, d), T(d == dim ? 1.0F : 0.0F)};
      T sum = 0.0F;
      spherical_harmonics<Degree>(point, [&](int feature, Dual<T> value) {
        sum += feature_at(d_features, sample, kFirstCol + feature) * value.tangent;
      });
      add(sample, Inputs::kFirstInput + dim, sum);
    });
  }
};

}  // namespace warpfuse::field
