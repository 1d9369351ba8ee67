// An encoding, however nested, as a flat list of steps on one matrix with a row for each sample.
//
// Forward, the parts and paddings write their columns in any order, and then the reductions run in theirs.
// The first n_cols columns are the result, and the operands of reductions lie behind them. Backward, the
// result's gradient takes its place, the reductions run in reverse and replace their operands by gradients,
// and each part finds its own in its columns.
#pragma once

#include <cstdint>
#include <vector>

#include "field/formulas/grid.h"
#include "field/formulas/reduction.h"
#include "warpfuse/field/encoding_config.h"

namespace warpfuse::field {

/// An encoding that is neither a composite nor empty. Parts may share inputs, and some inputs may have none.
struct EncodingPart {
  /// Null for the encodings that have no parameters.
  const GridConfig* grid() const { return std::get_if<GridConfig>(&config); }

  EncodingConfig config;
  int first_input;
  int n_inputs;
  int first_col;  ///< for a grid, a multiple of its features per level
  int n_features;
  int64_t first_param;  ///< among the encoding's, with no alignment
  int64_t n_params = 0;
  std::vector<GridLevel> levels;
};

struct Padding {
  int first_col;
  int n_cols;
  float value;
};

/// Making one checks the config against every limit.
struct EncodingLayout {
  /// Pads the features to a multiple of `col_multiple`, by tiny-cuda-nn's rules.
  EncodingLayout(const EncodingConfig& config, int n_inputs, int col_multiple = 1);

  /// As Model::set_max_level. Returns whether any level changed.
  bool set_max_level(float fraction);

  int n_inputs;
  int n_features = 0;
  int n_cols = 0;       ///< with the padding
  int n_work_cols = 0;  ///< with the operands too
  std::vector<EncodingPart> parts;
  std::vector<Padding> paddings;
  std::vector<ReductionStep> reductions;
  int64_t n_params = 0;
  float max_level = 1;
};

}  // namespace warpfuse::field
