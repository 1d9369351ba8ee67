// What happens to a tile between the network's matrix products, and after the last.
#pragma once

#include "field/cpu/columns.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// In place. Also writes the activation's derivatives to `slopes`, which only first order may leave empty.
void apply_activation(Activation kind, Columns values, Columns slopes);

void multiply_elements(Columns values, Columns factors);

/// Adds each column's sum over the first `rows` samples, in its highest order, to its element of `sums`.
void add_column_sums(Columns columns, int64_t rows, float* sums);

struct LossTile {
  Columns prediction;
  Columns target;
  Columns pdf;  ///< empty if it is 1 throughout
  int64_t rows;
};

/// Replaces each prediction by its loss's gradient times `scale`, and returns the sum of the losses.
double apply_loss(Loss kind, const LossTile& tile, float scale);

}  // namespace warpfuse::field
