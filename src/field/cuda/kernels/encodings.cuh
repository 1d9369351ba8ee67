// The encodings on a GPU. Each is a Source of the MLP, computing just the features that a lane's registers
// hold, and gives the gradient of one sample's inputs.
#pragma once

#include "field/cuda/kernels/arguments.h"
#include "field/cuda/kernels/mlp.cuh"
#include "field/formulas/identity.h"
#include "field/formulas/one_blob.h"

namespace warpfuse::field {

/// The batch's raw inputs. Past its end, the last sample repeats.
template <int Dims>
struct RawInputs {
  static constexpr int kDims = Dims;

  const EncodingArguments& arguments;

  WARPFUSE_INLINE explicit RawInputs(const EncodingArguments& arguments) : arguments(arguments) {}
  WARPFUSE_INLINE explicit RawInputs(const SegmentArguments& arguments) : arguments(arguments.encoding) {}

  WARPFUSE_INLINE int n_samples() const { return static_cast<int>(arguments.input.rows()); }
  WARPFUSE_INLINE const float& input(int sample, int dim) const {
    return arguments.input(min(sample, n_samples() - 1), dim);
  }
  WARPFUSE_INLINE void load_point(float (&x)[Dims], int sample) const {
#pragma unroll
    for (int dim = 0; dim < Dims; ++dim) x[dim] = input(sample, dim);
  }

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_rows<Tiles, Dims>(arguments.input, first);
  }
};

/// An encoding that turns each input into `PerInput` features of its own. `Formula` has value(x, k) and
/// slope(x, k).
template <class Formula, int Dims, int PerInput>
struct SeparableEncoding : RawInputs<Dims> {
  using RawInputs<Dims>::RawInputs;
  static constexpr int kFeatures = Dims * PerInput;

  /// Padding is 1.
  WARPFUSE_INLINE float feature(int sample, int col) const {
    return col < kFeatures ? formula().value(this->input(sample, col / PerInput), col % PerInput) : 1;
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
    for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
      const int sample = sample_of(first, tile, half), col = 8 * octet + lane_column();
      fragment.pair[tile][octet][half] = pack(feature(sample, col), feature(sample, col + 1));
    });
  }

  template <class Features>
  WARPFUSE_INLINE void input_gradient(MatrixView<float> d_input, int sample,
                                      const Features& d_features) const {
    for (int dim = 0; dim < Dims; ++dim) {
      const float x = this->input(sample, dim);
      float sum = 0;
      for (int k = 0; k < PerInput; ++k) {
        float d_feature[1];
        d_features.load(d_feature, sample, dim * PerInput + k);
        sum += d_feature[0] * formula().slope(x, k);
      }
      d_input(sample, dim) = sum;
    }
  }

 private:
  WARPFUSE_INLINE const Formula& formula() const { return static_cast<const Formula&>(*this); }
};

template <int Dims>
struct IdentityEncoding : SeparableEncoding<IdentityEncoding<Dims>, Dims, 1> {
  using Base = SeparableEncoding<IdentityEncoding, Dims, 1>;
  using Base::Base;

  WARPFUSE_INLINE float value(float x, int) const {
    return identity_feature(x, this->arguments.scale, this->arguments.offset);
  }
  WARPFUSE_INLINE float slope(float, int) const { return this->arguments.scale; }
};

template <int Dims, int Bins>
struct OneBlobEncoding : SeparableEncoding<OneBlobEncoding<Dims, Bins>, Dims, Bins> {
  using Base = SeparableEncoding<OneBlobEncoding, Dims, Bins>;
  using Base::Base;

  WARPFUSE_INLINE float value(float x, int bin) const { return one_blob_feature(x, bin, Bins); }
  WARPFUSE_INLINE float slope(float x, int bin) const { return one_blob_slope(x, bin, Bins); }

  /// A blob covers three bins, and a lane's pairs are eight apart, so only the nearest of them can be
  /// non-zero.
  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
    if constexpr (Bins < 8) {
      Base::load(fragment, first);
    } else {
      constexpr int kOctets = Bins / 8;
#pragma unroll
      for (int i = 0; i < 2 * Tiles * Dims; ++i) {
        const int tile = i / (2 * Dims), half = i / Dims % 2, dim = i % Dims;
        const float centre = this->input(sample_of(first, tile, half), dim) * Bins - lane_column();
        // Further out than this, neither the blob nor its two copies reach any bin.
        const float nearest = fminf(fmaxf(rintf((centre - 1) / 8), -kOctets), 2 * kOctets - 1);
        const float left = 8 * nearest - centre, middle = blob_mass(left + 1);
        const HalfPair pair = pack(middle - blob_mass(left), blob_mass(left + 2) - middle);
        const int lit = static_cast<int>(nearest) & (kOctets - 1);
#pragma unroll
        for (int octet = 0; octet < kOctets; ++octet) {
          fragment.pair[tile][dim * kOctets + octet][half] = octet == lit ? pair : 0;
        }
        if constexpr (Base::kFeatures < Cols) fragment.pair[tile][Cols / 8 - 1][half] = pack(1, 1);
      }
    }
  }
};

/// `Param` is the table's type: float, or uint16_t for fp16.
template <int Dims, Interpolation Kind, int Levels, int PerLevel, class Param>
struct GridEncoding : RawInputs<Dims> {
  using RawInputs<Dims>::RawInputs;
  using Cell = GridCell<Dims, Kind>;
  using Entry = Packed<Param, PerLevel>;
  static constexpr int kPerLevel = PerLevel;

  WARPFUSE_INLINE const Entry* entries(const GridLevel& level) const {
    return static_cast<const Entry*>(this->arguments.table) + level.first_entry;
  }

  /// N features of each entry, starting at `table`, blended over the cell.
  template <int N>
  static WARPFUSE_INLINE void interpolate(float (&features)[N], const Cell& cell,
                                          const Packed<Param, N>* table) {
#pragma unroll
    for (int i = 0; i < N; ++i) features[i] = 0;
#pragma unroll 16
    for (int corner = 0; corner < Cell::kCorners; ++corner) {
      const Packed<Param, N> values = table[cell.entry(corner) * (PerLevel / N)];
#pragma unroll
      for (int i = 0; i < N; ++i) features[i] += cell.weight(corner) * values.get(i);
    }
  }

  /// Padding is 0. Its lanes look up the last level anyway, so that no branch keeps the loads from
  /// overlapping.
  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
    static_assert(PerLevel >= 2, "a pair of columns lies within one level");
    for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
      const int col = 8 * octet + lane_column();
      const GridLevel level = this->arguments.levels[min(col / PerLevel, Levels - 1)];
      const auto* pairs = reinterpret_cast<const Packed<Param, 2>*>(entries(level)) + col % PerLevel / 2;
      float x[Dims], features[2];
      this->load_point(x, sample_of(first, tile, half));
      interpolate(features, Cell(level, x), pairs);
      const bool live = 8 * octet + 8 <= Levels * PerLevel || col < Levels * PerLevel;
      fragment.pair[tile][octet][half] = pack(features[0], features[1]) & (live ? ~0U : 0);
    });
  }

  template <class Features>
  WARPFUSE_INLINE void input_gradient(MatrixView<float> d_input, int sample,
                                      const Features& d_features) const {
    float x[Dims], sums[Dims] = {};
    this->load_point(x, sample);
#pragma unroll 1
    for (int l = 0; l < Levels; ++l) {
      const GridLevel level = this->arguments.levels[l];
      const Cell cell(level, x);
      float d_level[PerLevel];
      d_features.load(d_level, sample, l * PerLevel);
#pragma unroll 8
      for (int corner = 0; corner < Cell::kCorners; ++corner) {
        const Entry values = entries(level)[cell.entry(corner)];
        float d_weight = 0;
#pragma unroll
        for (int i = 0; i < PerLevel; ++i) d_weight += d_level[i] * values.get(i);
#pragma unroll
        for (int dim = 0; dim < Dims; ++dim) sums[dim] += d_weight * cell.weight_slope(corner, dim);
      }
    }
#pragma unroll
    for (int dim = 0; dim < Dims; ++dim) d_input(sample, dim) = sums[dim];
  }
};

}  // namespace warpfuse::field
