#pragma once

#include <vector>

namespace warpfuse::field {

/// Between one column of the data and a model's own range: data = offset + scale * model.
struct ColumnScale {
  float offset = 0;
  float scale = 1;

  float to_model(float value) const { return (value - offset) * (1 / scale); }
  float to_data(float value) const { return offset + scale * value; }

  bool operator==(const ColumnScale&) const = default;
};

/// Lets a model learn data of any range. Each side has an entry for every column, or none if it is unscaled.
struct Scaling {
  std::vector<ColumnScale> input;
  std::vector<ColumnScale> output;

  bool empty() const { return input.empty() && output.empty(); }

  bool operator==(const Scaling&) const = default;
};

/// Throws ShapeError unless `scaling` suits a model of these widths, and can be applied both ways.
void check(const Scaling& scaling, int n_inputs, int n_outputs);

}  // namespace warpfuse::field
