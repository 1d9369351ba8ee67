// The encodings that turn each input into features of its own.
#pragma once

#include "field/cuda/kernels/fast_math.cuh"
#include "field/cuda/kernels/part.cuh"
#include "field/formulas/identity.h"
#include "field/formulas/one_blob.h"
#include "field/formulas/waves.h"

namespace warpfuse::field {

/// `Formula::value<Math>(x, k)` is an input's feature k.
template <Place At, int PerInput, class Formula>
struct SeparablePart : PartInputs<At, At.n_inputs * PerInput> {
  using Inputs = PartInputs<At, At.n_inputs * PerInput>;
  using Inputs::Inputs, Inputs::kDims, Inputs::kFirstCol;

  template <int Octet>
  WARPFUSE_INLINE HalfPair pair(int first, int tile, int half) const {
    constexpr int kFirstDim = Inputs::template kFirstIn<Octet> / PerInput;
    constexpr bool kOneDim = Inputs::template kLastIn<Octet> / PerInput == kFirstDim;
    const auto value = [&](int second) {
      const uint32_t feature = Inputs::template lane_feature<Octet>(second);
      const uint32_t dim = kOneDim ? kFirstDim : feature / PerInput;
      return Formula::template value<Fast>(this->input(sample_of(first, tile, half), dim),
                                           feature - dim * PerInput);
    };
    return pack(value(0), value(1));
  }

  template <class Features>
  WARPFUSE_INLINE void encode(const Features& features, const BlockSamples& samples) const {
    samples.for_each<kDims * PerInput>(features.is_row_major(), [&](int sample, uint32_t feature) {
      const auto x = this->template input<typename Features::Number>(sample, feature / PerInput);
      features.store({Formula::template value<Precise>(x, feature % PerInput)}, sample, kFirstCol + feature);
    });
  }

  template <class Features, class Add>
  WARPFUSE_INLINE void add_input_gradient(const Features& d_features, const BlockSamples& samples,
                                          Add&& add) const {
    using T = typename Features::Number;
    samples.for_each<kDims>(PerInput == 1 || d_features.is_row_major(), [&](int sample, int dim) {
      const Dual<T> x = variable(this->template input<T>(sample, dim));
      T sum = 0.0F;
#pragma unroll 4
      for (int k = 0; k < PerInput; ++k) {
        sum += feature_at(d_features, sample, kFirstCol + dim * PerInput + k) *
               Formula::template value<Precise>(x, k).tangent;
      }
      add(sample, Inputs::kFirstInput + dim, sum);
    });
  }
};

template <uint32_t ScaleBits, uint32_t OffsetBits>
struct IdentityFormula {
  template <class Math, class T>
  static WARPFUSE_INLINE T value(T x, int) {
    if constexpr (ScaleBits == 0x3f800000 && OffsetBits == 0) return x;
    return identity_feature(x, float_from_bits(ScaleBits), float_from_bits(OffsetBits));
  }
};

struct FrequencyFormula {
  template <class Math, class T>
  static WARPFUSE_INLINE T value(T x, int feature) {
    return frequency_feature<Math>(x, feature);
  }
};

struct TriangleWaveFormula {
  template <class Math, class T>
  static WARPFUSE_INLINE T value(T x, int k) {
    return triangle_wave_feature(x, k);
  }
};

template <int Bins>
struct OneBlobFormula {
  template <class Math, class T>
  static WARPFUSE_INLINE T value(T x, int bin) {
    return one_blob_feature(x, bin, Bins);
  }
};

template <Place At, int Bins>
struct OneBlobPart : SeparablePart<At, Bins, OneBlobFormula<Bins>> {
  using Base = SeparablePart<At, Bins, OneBlobFormula<Bins>>;
  using Base::Base, Base::kFirstCol;

  /// A blob covers three bins, and a lane's pairs are eight apart, so only the nearest of them can be
  /// non-zero. All of an input's octets share the work of finding it.
  template <int Octet>
  WARPFUSE_INLINE HalfPair pair(int first, int tile, int half) const {
    if constexpr (Bins < 8 || kFirstCol % 8 != 0) {
      return Base::template pair<Octet>(first, tile, half);
    } else {
      constexpr int kOctets = Bins / 8, kOwn = Octet - kFirstCol / 8;
      const float centre = this->input(sample_of(first, tile, half), kOwn / kOctets) * Bins - lane_column();
      // Further out than this, neither the blob nor its two copies reach any bin.
      const float nearest = fminf(fmaxf(rintf((centre - 1) / 8), -kOctets), 2 * kOctets - 1);
      const float left = 8 * nearest - centre, middle = blob_mass(left + 1);
      const HalfPair lit = pack(middle - blob_mass(left), blob_mass(left + 2) - middle);
      return (static_cast<int>(nearest) & (kOctets - 1)) == kOwn % kOctets ? lit : 0;
    }
  }
};

}  // namespace warpfuse::field
