#pragma once

#include "field/cuda/kernels/part.cuh"
#include "field/formulas/spherical_harmonics.h"

namespace warpfuse::field {

template <Place At, int Degree>
struct HarmonicsPart : PartInputs<At, Degree * Degree> {
  using Inputs = PartInputs<At, Degree * Degree>;
  using Inputs::Inputs, Inputs::kFirstCol;

  /// Each lane runs the whole recurrence, and keeps its own columns.
  template <class Put>
  WARPFUSE_INLINE void fill(int first, Put&& put) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float point[3], mine[Inputs::kOctets][2] = {};
      this->load_point(point, sample_of(first, 0, half));
      spherical_harmonics<Degree>(point, [&](int feature, float value) {
        const int col = kFirstCol % 8 + feature;
        float& place = mine[col / 8][col % 2];
        place = col % 8 / 2 * 2 == lane_column() ? value : place;
      });
#pragma unroll
      for (int i = 0; i < Inputs::kOctets; ++i)
        put(Inputs::kFirstOctet + i, half, pack(mine[i][0], mine[i][1]));
    }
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
