#pragma once

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// Copies between matrices of one shape and any strides that do not overlap, on the calling thread. It is
/// fastest from row-major to column-major and back, for matrices that fit the cache.
void copy_matrix(MatrixView<const float> from, MatrixView<float> to);

template <class T>
MatrixView<T> transposed(MatrixView<T> matrix) {
  return {matrix.data, {matrix.cols(), matrix.rows()}, {matrix.stride[1], matrix.stride[0]}};
}

}  // namespace warpfuse::linalg
