// The steps of an encoding that have no parameters, on one tile.
#pragma once

#include "field/cpu/columns.h"
#include "field/encoding_layout.h"

namespace warpfuse::field {

// `part` is not a grid, and all columns are its own.
void encode_part(const EncodingPart& part, Columns input, Columns features);
/// Adds to `d_input`.
void encode_part_backward(const EncodingPart& part, Columns input, Columns d_features, Columns d_input);

// `work` is the matrix of EncodingLayout.
void reduce_columns(const ReductionStep& step, Columns work);
void reduce_columns_backward(const ReductionStep& step, Columns work);

}  // namespace warpfuse::field
