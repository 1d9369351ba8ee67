// A grid is worked level by level over a whole chunk, since one level fits a cache that the table does not.
// Tiles only trade their features for gradients. One thread scatters each level, in the order of the samples,
// so the gradient needs neither atomics nor copies, and is the same for any number of threads.
#pragma once

#include "field/cpu/grid_level.h"

namespace warpfuse::field {

/// Tiles count from the chunk's first sample, and different ones may be worked on at the same time.
/// Parameters and inputs are all of the encoding's; columns are the grid's own.
class GridEncoder {
 public:
  /// `part` outlives it.
  GridEncoder(const Device& device, const EncodingPart& part, int64_t chunk_rows);

  const EncodingPart& part() const { return part_; }

  // These use all threads, and come before the chunk's tiles.
  void load_points(MatrixView<const float> input, MatrixView<const float> input_tangents);
  void interpolate(const float* params) const;

  void get_features(Range tile, Columns features) const;
  /// Keeps the gradients for scatter().
  void put_gradients(Range tile, Columns d_features) const;
  void add_input_gradient(const float* params, Range tile, Columns d_features, Columns d_input) const;

  /// Uses all threads, once every tile has put its gradients.
  void scatter(float* d_params) const;

 private:
  int64_t n_levels() const { return std::ssize(part_.levels); }
  int64_t per_level() const { return part_.grid()->n_features_per_level; }
  Columns of_level(Columns features, int64_t level) const {
    return features.slice(level * per_level(), per_level());
  }
  Columns points(Range tile) const;
  LevelTile stored(int64_t level, Range tile) const;

  const EncodingPart& part_;
  int threads_;
  int64_t n_tiles_;
  ColumnBuffer points_buffer_;
  ColumnBuffer features_buffer_;
  int64_t rows_ = 0;
  Columns points_;    // tile by tile
  Columns features_;  // level by level, then tile by tile; once a tile is through, their gradients
};

}  // namespace warpfuse::field
