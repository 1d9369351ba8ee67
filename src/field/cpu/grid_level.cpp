#include "field/cpu/grid_level.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/grid_level.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

/// The corners of a block of samples' cells.
struct Cells {
  struct alignas(64) Corner {
    uint32_t entry[kCellBlock];
    float weight[kCellBlock];
  };
  Corner corners[1 << kMaxGridDims];
  int n_corners;
};

/// Each dimension splits every corner so far into a near and a far one, so one routine serves any number of
/// them.
template <Interpolation Kind>
void find_cells(const LevelSamples& samples, int64_t first, int slope_dim, Cells& cells) {
  const GridLevel level = samples.level;
  std::ranges::fill(cells.corners[0].entry, 0);
  std::ranges::fill(cells.corners[0].weight, 1);
  int n_corners = 1;
  for (int dim = 0; dim < samples.points.cols(); ++dim) {
    const float* x = &samples.points(first, dim);
    const uint32_t step = grid_step(level, dim);
    Cells::Corner sides[2];
    for (int64_t i = 0; i < kCellBlock; ++i) {
      const GridAxis<float> axis = grid_axis<Kind>(x[i], level.scale, step);
      for (int side = 0; side < 2; ++side) {
        sides[side].entry[i] = axis.term(side != 0);
        sides[side].weight[i] = dim == slope_dim ? axis.slope(side != 0) : axis.weight(side != 0);
      }
    }
    constexpr int kSides = Kind == Interpolation::kNearest ? 1 : 2;
    for (int corner = 0; corner < n_corners; ++corner) {
      const Cells::Corner& from = cells.corners[corner];
      for (int side = kSides - 1; side >= 0; --side) {
        Cells::Corner& to = cells.corners[corner + side * n_corners];
#pragma omp simd
        for (int64_t i = 0; i < kCellBlock; ++i) {
          to.entry[i] = level.join(from.entry[i], sides[side].entry[i]);
          to.weight[i] = from.weight[i] * sides[side].weight[i];
        }
      }
    }
    n_corners *= kSides;
  }
  for (int corner = 0; corner < n_corners; ++corner) {
    for (uint32_t& entry : cells.corners[corner].entry) entry = level.first_entry + level.entry(entry);
  }
  cells.n_corners = n_corners;
}

void find_cells(const LevelSamples& samples, int64_t first, int slope_dim, Cells& cells) {
  using enum Interpolation;
  switch (samples.grid.interpolation) {
    case kNearest: return find_cells<kNearest>(samples, first, slope_dim, cells);
    case kLinear: return find_cells<kLinear>(samples, first, slope_dim, cells);
    case kSmoothstep: return find_cells<kSmoothstep>(samples, first, slope_dim, cells);
  }
}

template <size_t Features>
void gather(const Cells& cells, int64_t count, const float* table, float* features) {
  for (int64_t i = 0; i < count; ++i) {
    float sum[Features] = {};
    for (int c = 0; c < cells.n_corners; ++c) {
      const float* entry = table + cells.corners[c].entry[i] * Features;
      for (size_t f = 0; f < Features; ++f) sum[f] += cells.corners[c].weight[i] * entry[f];
    }
    std::copy_n(sum, Features, features + i * Features);
  }
}

template <size_t Features>
void scatter(const Cells& cells, int64_t count, const float* __restrict d_features,
             float* __restrict d_table) {
  for (int c = 0; c < cells.n_corners; ++c) {
    for (int64_t i = 0; i < count; ++i) {
      float* entry = d_table + cells.corners[c].entry[i] * Features;
      for (size_t f = 0; f < Features; ++f)
        entry[f] += cells.corners[c].weight[i] * d_features[i * Features + f];
    }
  }
}

void interpolate_blocks(const LevelSamples& samples, const float* table, float* features, int slope_dim) {
  const int n = samples.grid.n_features_per_level;
  const auto gather_block = n == 1 ? gather<1> : n == 2 ? gather<2> : n == 4 ? gather<4> : gather<8>;
  Cells cells;
  for (int64_t first = 0; first < samples.points.rows(); first += kCellBlock) {
    find_cells(samples, first, slope_dim, cells);
    gather_block(cells, std::min(kCellBlock, samples.points.rows() - first), table, features + first * n);
  }
}

void scatter_blocks(const LevelSamples& samples, const float* d_features, float* d_table) {
  const int n = samples.grid.n_features_per_level;
  const auto scatter_block = n == 1 ? scatter<1> : n == 2 ? scatter<2> : n == 4 ? scatter<4> : scatter<8>;
  Cells cells;
  for (int64_t first = 0; first < samples.points.rows(); first += kCellBlock) {
    find_cells(samples, first, kNoSlope, cells);
    scatter_block(cells, std::min(kCellBlock, samples.points.rows() - first), d_features + first * n,
                  d_table);
  }
}

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {

HWY_EXPORT(interpolate_blocks);
HWY_EXPORT(scatter_blocks);

void interpolate_level(const LevelSamples& samples, const float* table, float* features, int slope_dim) {
  HWY_DYNAMIC_DISPATCH(interpolate_blocks)(samples, table, features, slope_dim);
}

void scatter_level(const LevelSamples& samples, const float* d_features, float* d_table) {
  HWY_DYNAMIC_DISPATCH(scatter_blocks)(samples, d_features, d_table);
}

}  // namespace warpfuse::field
#endif
