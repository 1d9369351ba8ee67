// Products with too few columns to fill a vector, such as a matrix by a vector. Their vectors lie along k.
#pragma once

#include <cstdint>

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// Whether it beats multiply_tile, which would compute whole cache lines of columns.
bool are_dots_quicker(int64_t cols, int64_t depth);

/// Stores `a b` in `c`, or adds it, on the calling thread. The rows of `a` and the columns of `b` are
/// contiguous.
void multiply_by_dots(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c, bool adds);

}  // namespace warpfuse::linalg
