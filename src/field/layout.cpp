#include "field/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "field/limits.h"

namespace warpfuse::field {
namespace {

/// Counts are doubles until checked: exact below 2^53, and far from overflow above.
void check_param_count(double n_params, const GridConfig& grid) {
  if (n_params <= kMaxParams) return;
  throw ConfigError(fmt::format(
      "encoding: the grid needs {:.0f} parameters or more, but the limit is {}; lower {}, n_levels or "
      "n_features_per_level",
      n_params, kMaxParams,
      grid.type == GridType::kHash ? "log2_hashmap_size" : "base_resolution, per_level_scale"));
}

/// In float32 and in this order, as in tiny-cuda-nn: the rounding decides resolutions.
float level_scale(const GridConfig& grid, int level) {
  const float growth = std::exp2(static_cast<float>(level) * std::log2(grid.per_level_scale));
  const float scale = growth * static_cast<float>(grid.base_resolution) - 1;
  if (!(scale > -1 && scale < 0x1p31F)) {
    throw ConfigError(fmt::format(
        "encoding: level {} of the grid has resolution {}, but must be above 0 and below 2^31; bring "
        "per_level_scale ({}) nearer to 1 or lower n_levels ({})",
        level, scale + 1, grid.per_level_scale, grid.n_levels));
  }
  return scale;
}

std::vector<GridLevel> grid_levels(const GridConfig& grid, int n_dims) {
  std::vector<GridLevel> levels;
  double first_entry = 0;
  for (int level = 0; level < grid.n_levels; ++level) {
    const float scale = level_scale(grid, level);
    const double resolution = double{std::ceil(scale)} + 1;
    const double n_vertices = std::pow(resolution, n_dims);
    double n_entries = std::ceil(n_vertices / 8) * 8;
    if (grid.type == GridType::kHash) n_entries = std::min(n_entries, std::exp2(grid.log2_hashmap_size));
    if (grid.type == GridType::kTiled)
      n_entries = std::min(n_entries, std::pow(grid.base_resolution, n_dims));
    check_param_count((first_entry + n_entries) * grid.n_features_per_level, grid);
    levels.push_back({.scale = scale,
                      .resolution = static_cast<uint32_t>(resolution),
                      .first_entry = static_cast<uint32_t>(first_entry),
                      .n_entries = static_cast<uint32_t>(n_entries),
                      .reciprocal = UINT32_MAX / static_cast<uint32_t>(n_entries),
                      .hashed = grid.type == GridType::kHash && n_entries < n_vertices});
    first_entry += n_entries;
  }
  return levels;
}

void check_feature_count(const EncodingLayout& encoding, int limit, std::string_view taker) {
  if (encoding.n_features <= limit) return;
  throw ConfigError(fmt::format(
      "encoding: {} inputs become {} features, but the limit for {} is {}; use fewer inputs, bins or levels",
      encoding.n_inputs, encoding.n_features, taker, limit));
}

}  // namespace

EncodingLayout::EncodingLayout(const EncodingConfig& config, int n_inputs)
    : config(config), n_inputs(n_inputs) {
  check_limits(config);
  if (grid() != nullptr) {
    check_range("the number of inputs to a grid", n_inputs, 1, kMaxGridDims);
    levels = grid_levels(*grid(), n_inputs);
    n_features = grid()->n_levels * grid()->n_features_per_level;
    n_params = int64_t{levels.back().first_entry + levels.back().n_entries} * grid()->n_features_per_level;
  } else {
    check_range("the number of inputs", n_inputs, 1, kMaxFeatures);
    const auto* blob = std::get_if<OneBlobConfig>(&config);
    n_features = n_inputs * (blob != nullptr ? blob->n_bins : 1);
  }
  check_feature_count(*this, kMaxFeatures, "any encoding");
}

ModelLayout::ModelLayout(const Config& config, int n_inputs, int n_outputs)
    : encoding(config.encoding, n_inputs), network(config.network), n_outputs(n_outputs) {
  check_limits(config);
  check_feature_count(encoding, kMaxNetworkInputs, "a network");
  check_range("the number of outputs", n_outputs, 1, kMaxOutputs);

  int cols = round_up(encoding.n_features, kWidthMultiple);
  for (int layer = 0; layer <= network.n_hidden_layers; ++layer) {
    const int rows =
        layer < network.n_hidden_layers ? network.n_neurons : round_up(n_outputs, kWidthMultiple);
    layers.push_back({rows, cols, n_matrix_params});
    n_matrix_params += int64_t{rows} * cols;
    cols = rows;
  }
  if (encoding.grid() != nullptr) check_param_count(static_cast<double>(n_params()), *encoding.grid());
}

}  // namespace warpfuse::field
