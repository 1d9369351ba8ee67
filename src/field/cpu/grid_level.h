// The work on one level of a grid, for one tile.
#pragma once

#include "field/cpu/columns.h"
#include "field/encoding_layout.h"

namespace warpfuse::field {

struct LevelTile {
  const GridConfig& grid;
  const GridLevel& level;
  Columns points;
  Columns features;  ///< the level's or, backward, their gradients
};

// Tables hold all of the grid's levels.

/// Writes the features.
void interpolate_level(const LevelTile& tile, const float* table);
/// Adds to `d_points`.
void differentiate_level(const LevelTile& tile, const float* table, Columns d_points);
/// Adds the gradient from the first `rows` samples to `d_table`.
void scatter_level(const LevelTile& tile, int64_t rows, float* d_table);

}  // namespace warpfuse::field
