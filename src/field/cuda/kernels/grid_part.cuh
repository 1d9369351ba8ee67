// A grid as a part of an encoding. On its own it is encoded level by level instead: see grid_work.cuh.
#pragma once

#include "field/cuda/kernels/part.cuh"

namespace warpfuse::field {

struct GridShape {
  int n_levels;
  int per_level;
  // Among those of all the encoding's grids.
  int first_level;
  int first_param;
  /// Whether an entry can be read with one access, which odd sizes ahead of the table may prevent.
  bool is_aligned;
};

/// The neighbouring lane's number. All of `lanes` must call this.
WARPFUSE_INLINE float of_other_side(float value, uint32_t lanes) { return __shfl_xor_sync(lanes, value, 1); }
template <class T>
WARPFUSE_INLINE Dual<T> of_other_side(Dual<T> number, uint32_t lanes) {
  return {of_other_side(number.value, lanes), of_other_side(number.tangent, lanes)};
}

/// `Param` is the table's type: float, or uint16_t for 16 bits.
template <Place At, GridShape Shape, Interpolation Kind, class Param>
struct GridPart : PartInputs<At, Shape.n_levels * Shape.per_level> {
  using Inputs = PartInputs<At, Shape.n_levels * Shape.per_level>;
  using Inputs::Inputs, Inputs::kDims, Inputs::kFirstCol;
  static constexpr int kLevels = Shape.n_levels, kPerLevel = Shape.per_level;
  static constexpr int kFirstLevel = Shape.first_level, kFirstParam = Shape.first_param;

  template <class T>
  using Cell = GridCell<kDims, Kind, T>;
  template <int N>
  using Params = typename Choice<Shape.is_aligned, Packed<Param, N>, Unpacked<Param, N>>::Type;
  using Entry = Params<kPerLevel>;

  /// The two corners that differ only along the first axis usually lie in one sector, even when hashed. In
  /// the kernels that go to L2, neighbouring lanes take one side each, so that their accesses travel as one.
  static constexpr int kSides = Cell<float>::kCorners > 1 ? 2 : 1;

  WARPFUSE_INLINE GridLevel level(int index) const { return this->arguments.levels[kFirstLevel + index]; }

  WARPFUSE_INLINE const Entry* entries(const GridLevel& level) const {
    const Param* table = static_cast<const Param*>(this->arguments.table) + kFirstParam;
    return reinterpret_cast<const Entry*>(table) + level.first_entry;
  }

  /// N features of each entry, starting at `table`, blended over the cell.
  template <class T, int N>
  static WARPFUSE_INLINE void interpolate(T (&features)[N], const Cell<T>& cell, const Params<N>* table) {
#pragma unroll
    for (int i = 0; i < N; ++i) features[i] = 0.0F;
#pragma unroll 16
    for (int corner = 0; corner < cell.kCorners; ++corner) {
      const Params<N> values = table[cell.entry(corner) * (kPerLevel / N)];
#pragma unroll
      for (int i = 0; i < N; ++i) features[i] += cell.weight(corner) * values.get(i);
    }
  }

  /// Levels that are off are looked up anyway, so that no branch keeps the loads from overlapping.
  template <class Put>
  WARPFUSE_INLINE void fill(int first, Put&& put) const {
    static_assert(kPerLevel >= 2, "a pair of columns lies within one level");
    Inputs::fill_by_pairs(first, put, [&](int sample, int octet) {
      const uint32_t feature = Inputs::feature_in(octet, lane_column());
      const GridLevel mine = level(feature / kPerLevel);
      float x[kDims], features[2];
      this->load_point(x, sample);
      interpolate(features, Cell<float>(mine, x),
                  reinterpret_cast<const Params<2>*>(entries(mine)) + feature % kPerLevel / 2);
      return pack(features[0], features[1]) & (mine.is_off ? 0 : ~0U);
    });
  }

  template <class Features, class Add>
  WARPFUSE_INLINE void add_input_gradient(const Features& d_features, const BlockSamples& samples,
                                          Add&& add) const {
    using T = typename Features::Number;
    if constexpr (Kind != Interpolation::kNearest) {
      samples.for_each<kSides>(true, [&](int sample, int side) {
        T x[kDims], sums[kDims] = {};
        this->load_point(x, sample);
#pragma unroll 1
        for (int l = 0; l < kLevels; ++l) {
          T d_level[kPerLevel];
          d_features.load(d_level, sample, kFirstCol + l * kPerLevel);
          if (const GridLevel mine = level(l); !mine.is_off) add_slopes(sums, mine, side, x, d_level);
        }
#pragma unroll
        for (int dim = 0; dim < kDims; ++dim) {
          const T both = sums[dim] + of_other_side(sums[dim], 3U << (lane_index() - side));
          if (side == 0) add(sample, Inputs::kFirstInput + dim, both);
        }
      });
    }
  }

 private:
  template <class T>
  WARPFUSE_INLINE void add_slopes(T (&sums)[kDims], const GridLevel& level, int side, const T (&x)[kDims],
                                  const T (&d_level)[kPerLevel]) const {
    const Cell<T> cell(level, x);
#pragma unroll 8
    for (int near = 0; near < cell.kCorners; near += kSides) {
      const int corner = near | side;
      const Entry values = entries(level)[cell.entry(corner)];
      T d_weight = 0.0F;
#pragma unroll
      for (int i = 0; i < kPerLevel; ++i) d_weight += d_level[i] * values.get(i);
#pragma unroll
      for (int dim = 0; dim < kDims; ++dim) sums[dim] += d_weight * cell.weight_slope(corner, dim);
    }
  }
};

}  // namespace warpfuse::field
