#include "field/cpu/grid_level.h"

#include <bit>
#include <cstring>
#include <span>

#include "field/cpu/specialise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/grid_level.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMaxCorners = 1 << kMaxGridDims;

/// One column on the stack.
struct alignas(64) Column {
  float values[kTileRows];
  float tangents[kTileRows];

  Columns view() { return {values, tangents, 1}; }
  template <class T>
  T get(int64_t i) {
    return view().get<T>(i);
  }
  void set(int64_t i, auto x) { view().set(i, x); }
};

/// A column's values or its tangents.
using Plane = float (Column::*)[kTileRows];

/// The cell round each sample of a tile. Bit d of a corner's number is its side in dimension d.
struct Cells {
  struct Corner {
    uint32_t entries[kTileRows];
    Column weights;
  };

  std::span<const Corner> used() const { return {corners, corners + n_corners}; }

  Column far_weights[kMaxGridDims];
  Column far_slopes[kMaxGridDims];
  Corner corners[kMaxCorners];
  int n_corners;
};

/// Each dimension splits every corner so far into a near and a far one, so one routine serves any number of
/// them.
template <Interpolation Kind, class T>
void split_corners(const GridLevel level, const Columns points, Cells& cells) {
  for_lanes(kTileRows, [&](int64_t i) {
    cells.corners[0].entries[i] = 0;
    cells.corners[0].weights.set(i, T{1.0F});
  });
  int n_corners = 1;
  for (int dim = 0; dim < points.count; ++dim) {
    const Columns x = points[dim];
    const uint32_t step = grid_step(level, dim);
    uint32_t near_terms[kTileRows];
    for_lanes(kTileRows, [&](int64_t i) {
      const GridAxis<T> axis = grid_axis<Kind>(x.get<T>(i), level.scale, step);
      near_terms[i] = axis.near_term;
      cells.far_weights[dim].set(i, axis.far_weight);
      cells.far_slopes[dim].set(i, axis.far_slope);
    });
    for (int near = 0; near < n_corners; ++near) {
      for_lanes(kTileRows, [&](int64_t i) {
        const GridAxis<T> axis{near_terms[i], near_terms[i] + step, cells.far_weights[dim].get<T>(i)};
        const uint32_t key = cells.corners[near].entries[i];
        const T weight = cells.corners[near].weights.get<T>(i);
        const auto place = [&](int corner, bool is_far) {
          cells.corners[corner].entries[i] = level.join(key, axis.term(is_far));
          cells.corners[corner].weights.set(i, weight * axis.weight(is_far));
        };
        place(near, false);
        if constexpr (Kind != Interpolation::kNearest) place(near + n_corners, true);
      });
    }
    if constexpr (Kind != Interpolation::kNearest) n_corners *= 2;
  }
  cells.n_corners = n_corners;
}

HWY_NOINLINE WARPFUSE_FLATTEN void find_cells(const LevelTile& tile, Cells& cells) {
  const GridLevel level = tile.level;
  specialise<Interpolation::kSmoothstep>(tile.grid.interpolation, [&]<Interpolation Kind>() {
    with_number_type(tile.points.order(),
                     [&]<class T>() { split_corners<Kind, T>(level, tile.points, cells); });
  });
  for (int corner = 0; corner < cells.n_corners; ++corner) {
    for (uint32_t& entry : cells.corners[corner].entries) entry = level.first_entry + level.entry(entry);
  }
}

/// Calls `work.operator()<features per level>()`.
template <class Work>
void with_features(const LevelTile& tile, const Work& work) {
  specialise<3>(std::countr_zero(static_cast<unsigned>(tile.grid.n_features_per_level)),
                [&]<int Log2>() { work.template operator()<size_t{1} << Log2>(); });
}

// An entry's features share a short vector. Plain loads of those beat gather instructions, which fetch by the
// lane. So next to the table a sample's features lie together, unlike in columns.

template <size_t Features>
HWY_NOINLINE void gather(const Cells& cells, Plane plane, const float* table, float* __restrict columns) {
  constexpr size_t kTogether = 8;  // samples, whose loads overlap
  static_assert(kTileRows % kTogether == 0);
  const hn::CappedTag<float, Features> tag;
  alignas(64) float features[kTileRows][Features];
  for (size_t first = 0; first < kTileRows; first += kTogether) {
    for (size_t f = 0; f < Features; f += hn::Lanes(tag)) {
      hn::Vec<decltype(tag)> sums[kTogether];
      for (auto& sum : sums) sum = hn::Zero(tag);
      for (const Cells::Corner& corner : cells.used()) {
        for (size_t i = 0; i < kTogether; ++i) {
          const auto entry = hn::LoadU(tag, table + corner.entries[first + i] * Features + f);
          sums[i] = hn::MulAdd(hn::Set(tag, (corner.weights.*plane)[first + i]), entry, sums[i]);
        }
      }
      for (size_t i = 0; i < kTogether; ++i) hn::StoreU(sums[i], tag, &features[first + i][f]);
    }
  }
  for (size_t i = 0; i < kTileRows; ++i) {
    for (size_t f = 0; f < Features; ++f) columns[f * kTileRows + i] = features[i][f];
  }
}

template <size_t Features>
HWY_NOINLINE void scatter(const Cells& cells, Plane plane, const float* columns, int64_t rows,
                          float* d_table) {
  const hn::CappedTag<float, Features> tag;
  alignas(64) float d_features[kTileRows][Features];
  for (size_t i = 0; i < kTileRows; ++i) {
    for (size_t f = 0; f < Features; ++f) d_features[i][f] = columns[f * kTileRows + i];
  }
  for (const Cells::Corner& corner : cells.used()) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < rows; ++i) {
      float* entry = d_table + corner.entries[i] * Features;
      const auto weight = hn::Set(tag, (corner.weights.*plane)[i]);
      for (size_t f = 0; f < Features; f += hn::Lanes(tag)) {
        const auto gradient = hn::LoadU(tag, &d_features[i][f]);
        hn::StoreU(hn::MulAdd(weight, gradient, hn::LoadU(tag, entry + f)), tag, entry + f);
      }
    }
  }
}

/// The gradient of each corner's weight, which is its entry's dot product with the features' gradient.
template <size_t Features>
HWY_NOINLINE void weigh_corners(const Cells& cells, const float* table, const float* d_features,
                                Column* __restrict d_weights, Plane plane) {
  alignas(64) float entries[kTileRows][Features];
  for (int corner = 0; corner < cells.n_corners; ++corner) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kTileRows; ++i) {
      std::memcpy(entries[i], table + cells.corners[corner].entries[i] * Features, sizeof(entries[i]));
    }
    for (size_t i = 0; i < kTileRows; ++i) {
      float sum = 0;
      for (size_t f = 0; f < Features; ++f) sum += entries[i][f] * d_features[f * kTileRows + i];
      (d_weights[corner].*plane)[i] = sum;
    }
  }
}

/// Undoes split_corners(), last dimension first, and takes the gradient back through each split. The cost is
/// that of the corners, not of corners times dimensions.
template <class T>
void merge_corners(Cells& cells, Column* d_weights, const Columns d_points) {
  for (auto dim = static_cast<int>(d_points.count) - 1; dim >= 0; --dim) {
    const Columns d_x = d_points[dim];
    for (int near = 0, far = 1 << dim; near < 1 << dim; ++near, ++far) {
      for_lanes(kTileRows, [&](int64_t i) {
        const T weight = cells.corners[near].weights.get<T>(i) + cells.corners[far].weights.get<T>(i);
        const T rise = d_weights[far].get<T>(i) - d_weights[near].get<T>(i);
        d_x.set(i, d_x.get<T>(i) + weight * rise * cells.far_slopes[dim].get<T>(i));
        cells.corners[near].weights.set(i, weight);
        d_weights[near].set(i, d_weights[near].get<T>(i) + rise * cells.far_weights[dim].get<T>(i));
      });
    }
  }
}

WARPFUSE_FLATTEN void interpolate(const LevelTile& tile, const float* table) {
  Cells cells;
  find_cells(tile, cells);
  with_features(tile, [&]<size_t Features>() {
    gather<Features>(cells, &Column::values, table, tile.features.values);
    if (tile.features.order() == Order::kFirst) return;
    gather<Features>(cells, &Column::tangents, table, tile.features.tangents);
  });
}

WARPFUSE_FLATTEN void differentiate(const LevelTile& tile, const float* table, Columns d_points) {
  if (tile.grid.interpolation == Interpolation::kNearest) return;
  Cells cells;
  find_cells(tile, cells);
  Column d_weights[kMaxCorners];
  with_features(tile, [&]<size_t Features>() {
    weigh_corners<Features>(cells, table, tile.features.values, d_weights, &Column::values);
    if (tile.features.order() == Order::kFirst) return;
    weigh_corners<Features>(cells, table, tile.features.tangents, d_weights, &Column::tangents);
  });
  with_number_type(d_points.order(), [&]<class T>() { merge_corners<T>(cells, d_weights, d_points); });
}

WARPFUSE_FLATTEN void add_to_table(const LevelTile& tile, int64_t rows, float* d_table) {
  Cells cells;
  find_cells(tile, cells);
  with_features(tile, [&]<size_t Features>() {
    scatter<Features>(cells, &Column::values, tile.features.highest_order(), rows, d_table);
    if (tile.features.order() == Order::kFirst) return;
    scatter<Features>(cells, &Column::tangents, tile.features.values, rows, d_table);
  });
}

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {

HWY_EXPORT(interpolate);
HWY_EXPORT(differentiate);
HWY_EXPORT(add_to_table);

void interpolate_level(const LevelTile& tile, const float* table) {
  HWY_DYNAMIC_DISPATCH(interpolate)(tile, table);
}

void differentiate_level(const LevelTile& tile, const float* table, Columns d_points) {
  HWY_DYNAMIC_DISPATCH(differentiate)(tile, table, d_points);
}

void scatter_level(const LevelTile& tile, int64_t rows, float* d_table) {
  HWY_DYNAMIC_DISPATCH(add_to_table)(tile, rows, d_table);
}

}  // namespace warpfuse::field
#endif
