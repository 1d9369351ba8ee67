// Multiresolution grids (Müller et al., "Instant Neural Graphics Primitives", 2022): which table entries a point
// reads on one level, and with what weights. Every input, NaN included, gives entries inside the level.
#pragma once

#include "warpfuse/base/portable.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

inline constexpr int kMaxGridDims = 7;

struct GridLevel {
  float scale;
  uint32_t resolution;
  uint32_t first_entry;  ///< entries before this level, a multiple of 8 unless the grid is tiled
  uint32_t n_entries;    ///< a power of two if `hashed`
  uint32_t reciprocal;   ///< (2^32 - 1) / n_entries
  bool hashed;

  /// `index % n_entries` without a division: the estimated quotient is at most one too small.
  WARPFUSE_INLINE uint32_t wrap(uint32_t index) const {
    const uint32_t rest = index - static_cast<uint32_t>(uint64_t{index} * reciprocal >> 32) * n_entries;
    return rest < rest - n_entries ? rest : rest - n_entries;
  }
};

WARPFUSE_INLINE constexpr uint32_t hash_factor(int dim) {
  constexpr uint32_t kFactors[kMaxGridDims] = {1,           2654435761U, 805459861U, 3674653429U,
                                               2097192037U, 1434869437U, 2165219737U};
  return kFactors[dim];
}

/// The cell round one point. Bit d of a corner's number says whether it lies on the far side in dimension d.
template <int Dims, Interpolation Kind, class T = float>
class GridCell {
 public:
  static constexpr int kCorners = Kind == Interpolation::kNearest ? 1 : 1 << Dims;

  WARPFUSE_INLINE GridCell(const GridLevel& level, const T (&x)[Dims]) : level_(level) {
    uint32_t stride = 1;
    WARPFUSE_UNROLL
    for (int d = 0; d < Dims; ++d) {
      const T position = fma(x[d], T(level.scale), T(0.5));
      const T origin = floor(position);
      const T t = position - origin;
      step_[d] = level.hashed ? hash_factor(d) : stride;
      near_[d] = static_cast<uint32_t>(saturating_int(origin)) * step_[d];
      far_weight_[d] = Kind == Interpolation::kSmoothstep ? t * t * (3 - 2 * t) : t;
      far_slope_[d] = Kind == Interpolation::kSmoothstep ? 6 * t * (1 - t) * level.scale : level.scale;
      stride *= level.resolution;
    }
  }

  /// Counted from the level's first entry.
  WARPFUSE_INLINE uint32_t entry(int corner) const {
    uint32_t hash = 0;
    uint32_t sum = 0;
    WARPFUSE_UNROLL
    for (int d = Dims - 1; d >= 0; --d) {
      const uint32_t term = is_far(corner, d) ? near_[d] + step_[d] : near_[d];
      hash ^= term;
      sum += term;
    }
    return level_.hashed ? hash & (level_.n_entries - 1) : level_.wrap(sum);
  }

  WARPFUSE_INLINE T weight(int corner) const {
    T product = 1;
    if constexpr (Kind != Interpolation::kNearest) {
      WARPFUSE_UNROLL
      for (int d = Dims - 1; d >= 0; --d) product *= factor(corner, d);
    }
    return product;
  }

  /// The derivative of weight(corner) by input `dim`.
  WARPFUSE_INLINE T weight_slope(int corner, int dim) const {
    if constexpr (Kind == Interpolation::kNearest) return 0;
    T product = 1;
    WARPFUSE_UNROLL
    for (int d = 0; d < Dims; ++d) {
      product *= d != dim ? factor(corner, d) : is_far(corner, d) ? far_slope_[d] : -far_slope_[d];
    }
    return product;
  }

 private:
  static WARPFUSE_INLINE bool is_far(int corner, int d) { return (corner >> d & 1) != 0; }
  WARPFUSE_INLINE T factor(int corner, int d) const {
    return is_far(corner, d) ? far_weight_[d] : 1 - far_weight_[d];
  }

  GridLevel level_;
  uint32_t near_[Dims];  // each dimension's term of the near corner's index or hash
  uint32_t step_[Dims];
  T far_weight_[Dims];
  T far_slope_[Dims];
};

}  // namespace warpfuse::field
