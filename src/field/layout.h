// Where a config puts each parameter and feature. Making a layout checks the config against every limit.
#pragma once

#include <cstdint>
#include <vector>

#include "field/formulas/grid.h"
#include "warpfuse/field/config.h"

namespace warpfuse::field {

struct EncodingLayout {
  EncodingLayout(const EncodingConfig& config, int n_inputs);

  /// Null for encodings that have no parameters.
  const GridConfig* grid() const { return std::get_if<GridConfig>(&config); }
  /// What fills the columns between n_features and a network's padded input width.
  float padding() const { return grid() != nullptr ? 0.0F : 1.0F; }

  EncodingConfig config;
  int n_inputs;
  int n_features = 0;
  std::vector<GridLevel> levels;
  int64_t n_params = 0;
};

/// One row-major weight matrix. Both sides are padded to multiples of 16.
struct Layer {
  int rows;  ///< outputs
  int cols;  ///< inputs
  int64_t first_param;
};

struct ModelLayout {
  ModelLayout(const Config& config, int n_inputs, int n_outputs);

  int64_t n_params() const { return n_matrix_params + encoding.n_params; }

  EncodingLayout encoding;
  NetworkConfig network;
  int n_outputs;
  std::vector<Layer> layers;
  int64_t n_matrix_params = 0;
};

}  // namespace warpfuse::field
