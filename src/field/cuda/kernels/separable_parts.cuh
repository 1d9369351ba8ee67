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

  template <class Put>
  WARPFUSE_INLINE void fill(int first, Put&& put) const {
    Inputs::fill_by_pairs(first, put, [&](int sample, int octet) {
      const uint32_t first_dim = Inputs::feature_in(octet, 0) / PerInput;
      const bool has_one_dim = Inputs::feature_in(octet, 7) / PerInput == first_dim;
      const auto value = [&](int col) {
        const uint32_t feature = Inputs::feature_in(octet, col),
                       dim = has_one_dim ? first_dim : feature / PerInput;
        return Formula::template value<Fast>(this->input(sample, dim), feature - dim * PerInput);
      };
      return pack(value(lane_column()), value(lane_column() + 1));
    });
  }

  template <class Features>
  WARPFUSE_INLINE void encode(const Features& features, const BlockSamples& samples) const {
    samples.for_each<kDims * PerInput>(false, [&](int sample, uint32_t feature) {
      const auto x = this->template input<typename Features::Number>(sample, feature / PerInput);
      features.store({Formula::template value<Precise>(x, feature % PerInput)}, sample, kFirstCol + feature);
    });
  }

  template <class Features, class Add>
  WARPFUSE_INLINE void add_input_gradient(const Features& d_features, const BlockSamples& samples,
                                          Add&& add) const {
    using T = typename Features::Number;
    samples.for_each<kDims>(PerInput == 1, [&](int sample, int dim) {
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
  /// non-zero.
  template <class Put>
  WARPFUSE_INLINE void fill(int first, Put&& put) const {
    if constexpr (Bins < 8 || kFirstCol % 8 != 0) {
      Base::fill(first, put);
    } else {
      constexpr int kOctets = Bins / 8;
#pragma unroll
      for (int i = 0; i < 2 * Base::kDims; ++i) {
        const int half = i / Base::kDims, dim = i % Base::kDims;
        const float centre = this->input(sample_of(first, 0, half), dim) * Bins - lane_column();
        // Further out than this, neither the blob nor its two copies reach any bin.
        const float nearest = fminf(fmaxf(rintf((centre - 1) / 8), -kOctets), 2 * kOctets - 1);
        const float left = 8 * nearest - centre, middle = blob_mass(left + 1);
        const HalfPair pair = pack(middle - blob_mass(left), blob_mass(left + 2) - middle);
        const int lit = static_cast<int>(nearest) & (kOctets - 1);
#pragma unroll
        for (int octet = 0; octet < kOctets; ++octet) {
          put(kFirstCol / 8 + dim * kOctets + octet, half, octet == lit ? pair : 0);
        }
      }
    }
  }
};

}  // namespace warpfuse::field
