// Multiresolution grids (Müller et al., "Instant Neural Graphics Primitives", 2022): which table entries a
// point reads on one level, and with what weights. Every input, NaN included, gives entries inside the level.
#pragma once

#include "field/formulas/dual.h"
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
  bool is_off;  ///< above the maximum level, so that its features and gradients are zero

  /// `index % n_entries` without a division: the estimated quotient is at most one too small.
  WARPFUSE_INLINE uint32_t wrap(uint32_t index) const {
    const uint32_t rest = index - static_cast<uint32_t>(uint64_t{index} * reciprocal >> 32) * n_entries;
    return rest < rest - n_entries ? rest : rest - n_entries;
  }

  /// A corner's key joins one term for each dimension, and gives its entry, counted from the level's first.
  WARPFUSE_INLINE uint32_t join(uint32_t key, uint32_t term) const {
    return hashed ? key ^ term : key + term;
  }
  WARPFUSE_INLINE uint32_t entry(uint32_t key) const { return hashed ? key & (n_entries - 1) : wrap(key); }
};

WARPFUSE_INLINE constexpr uint32_t hash_factor(int dim) {
  constexpr uint32_t kFactors[kMaxGridDims] = {1,           2654435761U, 805459861U, 3674653429U,
                                               2097192037U, 1434869437U, 2165219737U};
  return kFactors[dim];
}

/// What one step along dimension `dim` adds to that dimension's term.
WARPFUSE_INLINE uint32_t grid_step(const GridLevel& level, int dim) {
  uint32_t stride = 1;
  WARPFUSE_UNROLL
  for (int d = 0; d < dim; ++d) stride *= level.resolution;
  return level.hashed ? hash_factor(dim) : stride;
}

/// Where one coordinate falls between the vertices on its near and far sides.
template <class T>
struct GridAxis {
  uint32_t near_term;
  uint32_t far_term;
  T far_weight;
  T far_slope;  ///< the derivative of far_weight by the coordinate

  WARPFUSE_INLINE uint32_t term(bool is_far) const { return is_far ? far_term : near_term; }
  WARPFUSE_INLINE T weight(bool is_far) const { return is_far ? far_weight : 1 - far_weight; }
  WARPFUSE_INLINE T slope(bool is_far) const { return is_far ? far_slope : -far_slope; }
};

template <Interpolation Kind, class T>
WARPFUSE_INLINE GridAxis<T> grid_axis(T x, float scale, uint32_t step) {
  const T position = multiply_add(x, scale, 0.5F);
  const float origin = floor(plain(position));
  const T t = position - origin;
  const uint32_t term = static_cast<uint32_t>(saturating_int(origin)) * step;
  if constexpr (Kind == Interpolation::kNearest) {
    return {term, term, 0, 0};
  } else if constexpr (Kind == Interpolation::kLinear) {
    return {term, term + step, t, scale};
  } else {
    return {term, term + step, t * t * (3 - 2 * t), 6 * t * (1 - t) * scale};
  }
}

/// The cell round one point. Bit d of a corner's number says whether it lies on the far side in dimension d.
template <int Dims, Interpolation Kind, class T = float>
class GridCell {
 public:
  static constexpr int kCorners = Kind == Interpolation::kNearest ? 1 : 1 << Dims;

  WARPFUSE_INLINE GridCell(const GridLevel& level, const T (&x)[Dims]) : level_(level) {
    WARPFUSE_UNROLL
    for (int d = 0; d < Dims; ++d) axes_[d] = grid_axis<Kind>(x[d], level.scale, grid_step(level, d));
  }

  /// Counted from the level's first entry.
  WARPFUSE_INLINE uint32_t entry(int corner) const {
    uint32_t hash = 0;
    uint32_t sum = 0;
    WARPFUSE_UNROLL
    for (int d = Dims - 1; d >= 0; --d) {
      hash ^= axes_[d].term(is_far(corner, d));
      sum += axes_[d].term(is_far(corner, d));
    }
    return level_.entry(level_.hashed ? hash : sum);
  }

  WARPFUSE_INLINE T weight(int corner) const {
    T product = 1;
    WARPFUSE_UNROLL
    for (int d = Dims - 1; d >= 0; --d) product *= axes_[d].weight(is_far(corner, d));
    return product;
  }

  /// The derivative of weight(corner) by input `dim`.
  WARPFUSE_INLINE T weight_slope(int corner, int dim) const {
    T product = 1;
    WARPFUSE_UNROLL
    for (int d = 0; d < Dims; ++d) {
      product *= d == dim ? axes_[d].slope(is_far(corner, d)) : axes_[d].weight(is_far(corner, d));
    }
    return product;
  }

 private:
  static WARPFUSE_INLINE bool is_far(int corner, int d) { return (corner >> d & 1) != 0; }

  GridLevel level_;
  GridAxis<T> axes_[Dims];
};

}  // namespace warpfuse::field
