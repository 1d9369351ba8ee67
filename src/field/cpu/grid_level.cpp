#include "field/cpu/grid_level.h"

#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/grid_level.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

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

// An entry's features share a short vector. Plain loads of those beat gather instructions, which fetch by the
// lane.

template <size_t Features>
void gather(const Cells& cells, const float* table, float* features) {
  constexpr size_t kTogether = 8;  // samples, whose loads overlap
  const hn::CappedTag<float, Features> tag;
  for (size_t first = 0; first < kCellBlock; first += kTogether) {
    for (size_t f = 0; f < Features; f += hn::Lanes(tag)) {
      hn::Vec<decltype(tag)> sums[kTogether];
      for (auto& sum : sums) sum = hn::Zero(tag);
      for (const Cells::Corner& corner : std::span(cells.corners, cells.n_corners)) {
        for (size_t i = 0; i < kTogether; ++i) {
          const auto entry = hn::LoadU(tag, table + corner.entry[first + i] * Features + f);
          sums[i] = hn::MulAdd(hn::Set(tag, corner.weight[first + i]), entry, sums[i]);
        }
      }
      for (size_t i = 0; i < kTogether; ++i) hn::StoreU(sums[i], tag, features + (first + i) * Features + f);
    }
  }
}

template <size_t Features>
void scatter(const Cells& cells, int64_t count, const float* d_features, float* d_table) {
  const hn::CappedTag<float, Features> tag;
  for (const Cells::Corner& corner : std::span(cells.corners, cells.n_corners)) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      float* entry = d_table + corner.entry[i] * Features;
      const auto weight = hn::Set(tag, corner.weight[i]);
      for (size_t f = 0; f < Features; f += hn::Lanes(tag)) {
        const auto gradient = hn::LoadU(tag, d_features + i * Features + f);
        hn::StoreU(hn::MulAdd(weight, gradient, hn::LoadU(tag, entry + f)), tag, entry + f);
      }
    }
  }
}

void interpolate_blocks(const LevelSamples& samples, const float* table, float* features, int slope_dim) {
  const int n = samples.grid.n_features_per_level;
  const auto gather_block = n == 1 ? gather<1> : n == 2 ? gather<2> : n == 4 ? gather<4> : gather<8>;
  Cells cells;
  for (int64_t first = 0; first < samples.points.rows(); first += kCellBlock) {
    find_cells(samples, first, slope_dim, cells);
    gather_block(cells, table, features + first * n);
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
