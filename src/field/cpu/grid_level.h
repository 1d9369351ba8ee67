// The work on one level of a grid, for a run of samples.
#pragma once

#include "field/cpu/tiling.h"
#include "field/layout.h"

namespace warpfuse::field {

/// Samples whose cells are found together, across SIMD lanes.
inline constexpr int64_t kCellBlock = 48;

struct LevelSamples {
  const GridConfig& grid;
  const GridLevel& level;
  /// One sample a row. Columns are contiguous, and can be read up to a multiple of kCellBlock rows.
  MatrixView<const float> points;
};

inline constexpr int kNoSlope = -1;

// `table` holds all levels. `features` holds this level's, sample after sample.

/// Writes the features, or with `slope_dim` their derivatives by that input, for whole blocks of samples.
void interpolate_level(const LevelSamples& samples, const float* table, float* features,
                       int slope_dim = kNoSlope);
/// Adds the gradient of the level's entries to `d_table`.
void scatter_level(const LevelSamples& samples, const float* d_features, float* d_table);

}  // namespace warpfuse::field
