// The Sum or Product of a composite encoding's parts, in one column of one sample. `at(col)` reads a column.
#pragma once

#include "field/formulas/dual.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

struct ReductionStep {
  Reduction kind;
  int first_col;  ///< of the result
  int n_cols;     ///< of the result and of each operand
  int n_operands;
  int first_operand_col;
  int operand_stride;

  WARPFUSE_INLINE int operand_col(int operand) const { return first_operand_col + operand * operand_stride; }
};

/// Column `col` of the result, counted from its first.
template <class T, class Read>
WARPFUSE_INLINE T reduced(const ReductionStep& step, int col, Read&& at) {
  T result = at(step.operand_col(0) + col);
  for (int i = 1; i < step.n_operands; ++i) {
    const T operand = at(step.operand_col(i) + col);
    result = step.kind == Reduction::kSum ? result + operand : result * operand;
  }
  return result;
}

/// Replaces each operand by its gradient, through `write(col, gradient)`, once the result's gradient is in
/// the result's place. A factor may be zero, so the others' product is never found by division.
template <class T, class Read, class Write>
WARPFUSE_INLINE void reduce_backward(const ReductionStep& step, int col, Read&& at, Write&& write) {
  T so_far = at(step.first_col + col);
  for (int i = 0; i < step.n_operands; ++i) {
    T gradient = so_far;
    if (step.kind == Reduction::kProduct) {
      for (int later = i + 1; later < step.n_operands; ++later) gradient *= at(step.operand_col(later) + col);
      so_far *= at(step.operand_col(i) + col);
    }
    write(step.operand_col(i) + col, gradient);
  }
}

}  // namespace warpfuse::field
