#include "warpfuse/field/scaling.h"

#include <fmt/format.h>

#include <cmath>

#include "warpfuse/base/error.h"

namespace warpfuse::field {
namespace {

void check_side(const char* side, const std::vector<ColumnScale>& columns, int width) {
  if (!columns.empty() && std::ssize(columns) != width) {
    throw ShapeError(
        fmt::format("the scaling has {} {}s, but the model has {}", columns.size(), side, width));
  }
  for (const ColumnScale& column : columns) {
    if (std::isfinite(column.offset) && std::isnormal(column.scale)) continue;
    throw ShapeError(
        fmt::format("an {} has offset {} and scale {}, but both must be finite and the scale not 0", side,
                    column.offset, column.scale));
  }
}

}  // namespace

void check(const Scaling& scaling, int n_inputs, int n_outputs) {
  check_side("input", scaling.input, n_inputs);
  check_side("output", scaling.output, n_outputs);
}

}  // namespace warpfuse::field
