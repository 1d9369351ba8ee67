#include "field/encoding_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check_range.h"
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

// Covers every grid's alignment.
constexpr int kOperandMultiple = 8;

/// An encoding that knows its inputs and its size, but not yet its columns.
struct Node {
  const EncodingConfig& config;
  int first_input;
  int n_inputs;
  int width = 0;
  /// As in tiny-cuda-nn, a grid's first column is a multiple of its features per level.
  int alignment = 1;
  std::vector<Node> nested;
};

int features_of(const EncodingConfig& config, int n_inputs, const std::string& path) {
  if (const auto* blob = std::get_if<OneBlobConfig>(&config)) return n_inputs * blob->n_bins;
  if (const auto* waves = std::get_if<FrequencyConfig>(&config)) return n_inputs * 2 * waves->n_frequencies;
  if (const auto* waves = std::get_if<TriangleWaveConfig>(&config)) return n_inputs * waves->n_frequencies;
  if (const auto* harmonics = std::get_if<SphericalHarmonicsConfig>(&config)) {
    if (n_inputs == 3) return harmonics->degree * harmonics->degree;
    throw ConfigError(fmt::format("{}: SphericalHarmonics takes the 3 inputs of a direction, but is given {}",
                                  path, n_inputs));
  }
  if (const auto* grid = std::get_if<GridConfig>(&config)) {
    check_range(path + ": the number of inputs to a grid", n_inputs, 1, kMaxGridDims);
    return grid->n_levels * grid->n_features_per_level;
  }
  return std::holds_alternative<IdentityConfig>(config) ? n_inputs : 0;
}

/// What is left for the part that does not give its number of inputs.
int unclaimed_inputs(const CompositeConfig& composite, int n_inputs, const std::string& path) {
  int n_open = 0;
  bool any_placed = false;
  for (const NestedEncoding& part : composite.nested) {
    n_inputs -= part.n_dims_to_encode.value_or(0);
    n_open += part.n_dims_to_encode ? 0 : 1;
    any_placed |= part.dims_to_encode_begin.has_value();
  }
  if (n_open > (any_placed ? 0 : 1)) {
    throw ConfigError(fmt::format(
        "{}: {} of the nested encodings have no n_dims_to_encode, but only one may leave it out, and none if "
        "any has dims_to_encode_begin",
        path, n_open));
  }
  return std::max(n_inputs, 0);
}

Node measure(const EncodingConfig& config, int first_input, int n_inputs, const std::string& path);

void measure_nested(Node& node, const CompositeConfig& composite, const std::string& path) {
  const int unclaimed = unclaimed_inputs(composite, node.n_inputs, path);
  int next_input = 0;
  for (size_t i = 0; i < composite.nested.size(); ++i) {
    const NestedEncoding& part = composite.nested[i];
    const std::string name = fmt::format("{}.nested[{}]", path, i);
    const int first = part.dims_to_encode_begin.value_or(next_input);
    const int count = part.n_dims_to_encode.value_or(unclaimed);
    next_input = first + count;
    if (count == 0) continue;
    if (next_input > node.n_inputs) {
      throw ConfigError(fmt::format("{} needs {} inputs, but {} is given {}; check each n_dims_to_encode",
                                    name, next_input, path, node.n_inputs));
    }
    const Node& added =
        node.nested.emplace_back(measure(part.encoding, node.first_input + first, count, name));
    node.alignment = std::max(node.alignment, added.alignment);
    if (composite.reduction == Reduction::kConcatenation) {
      node.width = round_up(node.width, added.alignment) + added.width;
    } else if (added.width == node.nested.front().width) {
      node.width = round_up(added.width, node.alignment);
    } else {
      throw ConfigError(
          fmt::format("{} gives {} features and the first part {}, but a Sum or Product needs equal numbers",
                      name, added.width, node.nested.front().width));
    }
  }
}

Node measure(const EncodingConfig& config, int first_input, int n_inputs, const std::string& path) {
  Node node{config, first_input, n_inputs, features_of(config, n_inputs, path)};
  if (const auto* grid = std::get_if<GridConfig>(&config)) node.alignment = grid->n_features_per_level;
  if (const auto* composite = std::get_if<CompositeConfig>(&config)) measure_nested(node, *composite, path);
  if (node.width > kMaxWidth) {
    throw ConfigError(
        fmt::format("{}: {} inputs become {} features, but the limit is {}; use fewer inputs, bins or levels",
                    path, n_inputs, node.width, kMaxWidth));
  }
  return node;
}

void place_part(EncodingLayout& layout, const Node& node, int first_col, int n_cols) {
  const auto* grid = std::get_if<GridConfig>(&node.config);
  const bool pads_first = std::holds_alternative<SphericalHarmonicsConfig>(node.config);
  const int n_padding = n_cols - node.width;
  if (n_padding > 0) {
    layout.paddings.push_back(
        {pads_first ? first_col : first_col + node.width, n_padding, grid != nullptr ? 0.0F : 1.0F});
  }
  if (node.width == 0) return;

  EncodingPart part{.config = node.config,
                    .first_input = node.first_input,
                    .n_inputs = node.n_inputs,
                    .first_col = pads_first ? first_col + n_padding : first_col,
                    .n_features = node.width,
                    .first_param = layout.n_params};
  if (grid != nullptr) {
    part.levels = grid_levels(*grid, node.n_inputs);
    part.n_params =
        int64_t{part.levels.back().first_entry + part.levels.back().n_entries} * grid->n_features_per_level;
    layout.n_params += part.n_params;
    check_param_count(static_cast<double>(layout.n_params), *grid);
  }
  layout.parts.push_back(std::move(part));
}

/// Makes `node` fill `n_cols` columns, which is at least its width.
void place(EncodingLayout& layout, const Node& node, int first_col, int n_cols) {
  if (node.nested.empty()) return place_part(layout, node, first_col, n_cols);
  const Reduction reduction = std::get<CompositeConfig>(node.config).reduction;
  const auto n_nested = static_cast<int>(node.nested.size());
  if (reduction == Reduction::kConcatenation) {
    for (int i = 0, col = 0; i < n_nested; ++i) {
      const int end =
          i + 1 < n_nested ? round_up(col + node.nested[i].width, node.nested[i + 1].alignment) : n_cols;
      place(layout, node.nested[i], first_col + col, end - col);
      col = end;
    }
    return;
  }
  const ReductionStep step{.kind = reduction,
                           .first_col = first_col,
                           .n_cols = n_cols,
                           .n_operands = n_nested,
                           .first_operand_col = round_up(layout.n_work_cols, kOperandMultiple),
                           .operand_stride = round_up(n_cols, kOperandMultiple)};
  layout.n_work_cols = step.operand_col(n_nested);
  check_range("encoding: the number of features before sums and products", layout.n_work_cols, 0, kMaxWidth);
  for (int i = 0; i < n_nested; ++i) place(layout, node.nested[i], step.operand_col(i), n_cols);
  if (n_cols > 0) layout.reductions.push_back(step);
}

}  // namespace

EncodingLayout::EncodingLayout(const EncodingConfig& config, int n_inputs, int col_multiple)
    : n_inputs(n_inputs) {
  check_limits(config);
  check_range("the number of inputs", n_inputs, 1, kMaxWidth);
  const Node root = measure(config, 0, n_inputs, "encoding");
  if (root.width == 0)
    throw ConfigError("encoding: it gives no features; Empty only serves inside a Composite");
  n_features = root.width;
  n_work_cols = n_cols = round_up(n_features, col_multiple);
  place(*this, root, 0, n_cols);
}

bool EncodingLayout::set_max_level(float fraction) {
  if (!(fraction >= 0))
    throw ConfigError(fmt::format("a maximum level must be at least 0, not {}", fraction));
  // tiny-cuda-nn's rule, by which the coarsest level is always on.
  constexpr float kSlack = 1e-3F;
  bool changed = false;
  for (EncodingPart& part : parts) {
    const float end = fraction * static_cast<float>(part.levels.size()) + kSlack;
    for (size_t level = 0; level < part.levels.size(); ++level) {
      const bool is_off = static_cast<float>(level) >= end;
      changed |= std::exchange(part.levels[level].is_off, is_off) != is_off;
    }
  }
  max_level = fraction;
  return changed;
}

}  // namespace warpfuse::field
