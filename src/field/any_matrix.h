#pragma once

#include <cstddef>
#include <cstdint>

#include "field/range.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// A MatrixView whose type of element is known only at run time.
struct AnyMatrix {
  AnyMatrix() = default;
  template <class T>
  AnyMatrix(MatrixView<T> view, Precision type = Precision::kFp32)  // NOLINT(google-explicit-constructor)
      : data(const_cast<void*>(static_cast<const void*>(view.data))),
        shape{view.shape[0], view.shape[1]},
        stride{view.stride[0], view.stride[1]},
        type(type) {}

  int64_t rows() const { return shape[0]; }
  int64_t cols() const { return shape[1]; }
  bool is_half() const { return type != Precision::kFp32; }

  template <class T>
  MatrixView<T> as() const {
    return {static_cast<T*>(data), {shape[0], shape[1]}, {stride[0], stride[1]}};
  }

  /// As Range::of.
  AnyMatrix rows(Range range) const {
    return is_half() ? AnyMatrix(range.of(as<uint16_t>()), type) : range.of(as<float>());
  }

  void* data = nullptr;
  int64_t shape[2] = {};
  int64_t stride[2] = {};
  Precision type = Precision::kFp32;
};

}  // namespace warpfuse::field
