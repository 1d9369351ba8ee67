#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse {

/// A strided window on memory that someone else owns, on the host or on a GPU. Strides count elements and
/// may be zero or negative. A view is a plain value, and kernels take it as an argument.
template <class T, int Rank>
struct TensorView {
  T* data = nullptr;
  int64_t shape[Rank] = {};
  int64_t stride[Rank] = {};

  /// Only code that runs where the memory lives may use the result.
  template <class... Index>
  WARPFUSE_INLINE T& operator()(Index... index) const {
    static_assert(sizeof...(Index) == Rank);
    int64_t offset = 0;
    int axis = 0;
    ((offset += index * stride[axis++]), ...);
    return data[offset];
  }

  WARPFUSE_INLINE int64_t rows() const { return shape[0]; }
  WARPFUSE_INLINE int64_t cols() const { return shape[Rank - 1]; }

  /// `count` indices of `axis`, starting at `first`.
  WARPFUSE_INLINE TensorView slice(int axis, int64_t first, int64_t count) const {
    TensorView part = *this;
    part.data += first * stride[axis];
    part.shape[axis] = count;
    return part;
  }

  /// Adds const.
  template <class U>
  WARPFUSE_INLINE operator TensorView<const U, Rank>() const {  // NOLINT(google-explicit-constructor)
    TensorView<const U, Rank> view{data};
    for (int axis = 0; axis < Rank; ++axis) {
      view.shape[axis] = shape[axis];
      view.stride[axis] = stride[axis];
    }
    return view;
  }
};

template <class T>
using MatrixView = TensorView<T, 2>;

template <class T>
WARPFUSE_INLINE MatrixView<T> row_major(T* data, int64_t rows, int64_t cols) {
  return {data, {rows, cols}, {cols, 1}};
}

template <class T>
WARPFUSE_INLINE MatrixView<T> column_major(T* data, int64_t rows, int64_t cols) {
  return {data, {rows, cols}, {1, rows}};
}

}  // namespace warpfuse
