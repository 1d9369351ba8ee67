#pragma once

#include "warpfuse/field/samples.h"

namespace warpfuse::field {

/// Replaces each value of whole rows by `(column.*convert)(value)`. Without `columns` it changes nothing.
inline void rescale(std::span<float> rows, std::span<const ColumnScale> columns,
                    float (ColumnScale::*convert)(float) const) {
  if (columns.empty()) return;
  for (auto value = rows.begin(); value != rows.end();) {
    for (const ColumnScale& column : columns) {
      *value = (column.*convert)(*value);
      ++value;
    }
  }
}

/// Receives, on the host, the model's own outputs for the rows from `first_row` on.
using RowVisitor = std::function<void(int64_t first_row, std::span<float> outputs)>;

/// Takes a table in the host's memory through the device, a chunk at a time.
void scan_rows(const Stream& stream, Model& model, const io::NpyArray& input,
               std::span<const ColumnScale> scales, const RowVisitor& visit, const RowProgress& progress);

}  // namespace warpfuse::field
