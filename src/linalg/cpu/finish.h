#pragma once

#include "linalg/cpu/runs.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// Takes a block of whole sums through the epilogue and into D, at `corner`. Each element of C is read before
/// that of D is written.
void finish(const Problem& problem, const Operands& operands, const Place& corner,
            MatrixView<const float> sums);
void finish(const Problem& problem, const Operands& operands, const Place& corner,
            MatrixView<const int32_t> sums);

}  // namespace warpfuse::linalg
