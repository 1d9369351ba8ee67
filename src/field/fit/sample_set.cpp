// What a table of samples must be, and what suits one.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "field/encoding_layout.h"
#include "field/limits.h"
#include "warpfuse/field/samples.h"

namespace warpfuse::field {
namespace {

void check_values(std::string_view name, const io::NpyArray& table, int64_t rows,
                  bool must_be_positive = false) {
  io::check_table(table);
  if (table.rows() != rows) {
    throw ShapeError(fmt::format("the input has {} rows, but the {} is {}x{}; give one sample a row", rows,
                                 name, table.rows(), table.cols()));
  }
  if (rows == 0 || table.cols() == 0 || table.cols() > kMaxWidth) {
    throw ShapeError(fmt::format("the {} is {}x{}, but needs a row for each sample, and 1 to {} columns",
                                 name, rows, table.cols(), kMaxWidth));
  }
  const auto bad = std::ranges::find_if_not(
      table.values, [&](float value) { return std::isfinite(value) && (value > 0 || !must_be_positive); });
  if (bad == table.values.end()) return;
  const int64_t index = bad - table.values.begin();
  throw ShapeError(fmt::format("{}[{}, {}] is {} in float32; drop the rows that are not {}", name,
                               index / table.cols(), index % table.cols(), *bad,
                               must_be_positive ? "positive and finite" : "finite"));
}

struct ColumnSummary {
  double low = INFINITY;
  double high = -INFINITY;
  double mean = 0;
  double variance = 0;
};

std::vector<ColumnSummary> summarize(const io::NpyArray& table) {
  std::vector<ColumnSummary> columns(table.cols());
  const auto for_each_value = [&](auto&& visit) {
    for (auto value = table.values.begin(); value != table.values.end();) {
      for (ColumnSummary& column : columns) visit(column, double{*value++});
    }
  };
  const auto rows = static_cast<double>(table.rows());
  for_each_value([](ColumnSummary& column, double value) {
    column = {std::min(column.low, value), std::max(column.high, value), column.mean + value};
  });
  for (ColumnSummary& column : columns) column.mean /= rows;
  for_each_value([](ColumnSummary& column, double value) {
    column.variance += (value - column.mean) * (value - column.mean);
  });
  for (ColumnSummary& column : columns) column.variance /= rows;
  return columns;
}

/// A constant column has no spread to divide by, and takes `fallback`.
ColumnScale column_scale(double offset, double spread, float fallback) {
  const auto scale = static_cast<float>(spread);
  return {static_cast<float>(offset), std::isnormal(scale) || std::isinf(scale) ? scale : fallback};
}

}  // namespace

void check(const SampleSet& samples) {
  check_values("input", samples.input, samples.input.rows());
  check_values("target", samples.target, samples.input.rows());
  if (!samples.pdf) return;
  check_values("pdf", *samples.pdf, samples.input.rows(), true);
  if (samples.pdf->cols() != 1 && samples.pdf->cols() != samples.target.cols()) {
    throw ShapeError(fmt::format("the pdf has {} columns, but needs 1 or the target's {}",
                                 samples.pdf->cols(), samples.target.cols()));
  }
}

Scaling normalizing_scaling(const SampleSet& samples) {
  check(samples);
  Scaling scaling;
  for (const ColumnSummary& column : summarize(samples.input)) {
    scaling.input.push_back(column_scale(column.low, column.high - column.low, 1));
  }
  // The least scale keeps the model's own error out of a constant target.
  for (const ColumnSummary& column : summarize(samples.target)) {
    scaling.output.push_back(
        column_scale(column.mean, std::sqrt(column.variance), std::numeric_limits<float>::min()));
  }
  return scaling;
}

std::optional<std::string> input_out_of_range(const io::NpyArray& input, const Config& config,
                                              const Scaling& scaling) {
  constexpr double kSlack = 0.01;
  io::check_table(input);
  const std::vector<ColumnSummary> columns = summarize(input);
  check({.input = scaling.input}, static_cast<int>(columns.size()), 0);
  const EncodingLayout layout(config.encoding, static_cast<int>(columns.size()));
  for (const EncodingPart& part : layout.parts) {
    if (part.grid() == nullptr && !std::holds_alternative<OneBlobConfig>(part.config)) continue;
    for (int i = part.first_input; i < part.first_input + part.n_inputs; ++i) {
      const ColumnScale scale = scaling.input.empty() ? ColumnScale{} : scaling.input[i];
      const auto [low, high] = std::minmax({scale.to_data(0), scale.to_data(1)});
      const double slack = kSlack * std::abs(scale.scale);
      if (columns[i].low >= low - slack && columns[i].high <= high + slack) continue;
      return fmt::format(
          "input column {} runs from {:g} to {:g}, but the model's encoding is made for [{:g}, {:g}]", i,
          columns[i].low, columns[i].high, low, high);
    }
  }
  return std::nullopt;
}

Config default_sample_config(int n_inputs, int64_t n_samples) {
  constexpr int kMostGridInputs = 3;
  const IdentityConfig centred{.scale = 2, .offset = -1};
  Config config{
      .encoding = centred,
      .network = {.n_neurons = 128, .n_hidden_layers = 3, .activation = Activation::kSiLU, .bias = true},
      .loss = Loss::kL2,
      .optimizer = {AdamConfig{.learning_rate = 1e-2F, .beta2 = 0.99F, .epsilon = 1e-15F}}};
  if (n_inputs > kMostGridInputs) return config;

  // A cell with few samples learns them by heart, and says nothing of the points between.
  constexpr double kSamplesPerCell = 16;
  constexpr double kMostCells = 1 << 20;
  GridConfig grid{.n_levels = 8, .n_features_per_level = 2, .base_resolution = 2};
  const double finest = std::pow(static_cast<double>(n_samples) / kSamplesPerCell, 1.0 / n_inputs);
  grid.per_level_scale = static_cast<float>(
      std::pow(std::clamp(finest / grid.base_resolution, 1.0, kMostCells), 1.0 / (grid.n_levels - 1)));
  config.encoding = CompositeConfig{{{grid, n_inputs, 0}, {centred, n_inputs, 0}}};
  config.network.n_neurons = 64;
  config.network.n_hidden_layers = 2;
  return config;
}

}  // namespace warpfuse::field
