#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "warpfuse/base/error.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::linalg {

/// "f16", "bf16", "f32", "s8", "s32", "e4m3" or "e5m2".
std::string_view name_of(Type type);
/// "fp32", "tf32" or "3xtf32".
std::string_view name_of(Math math);
/// "none", "relu", "gelu", "silu", "mish", "sigmoid" or "tanh".
std::string_view name_of(Activation activation);

/// These take the names above in either case, and throw ConfigError with the names that there are.
Type type_named(std::string_view name);
Math math_named(std::string_view name);
Activation activation_named(std::string_view name);

inline constexpr int kMaxRank = 4;

/// A strided window on memory that someone else owns, whose type is known only at run time. Strides count
/// elements, and may be zero or negative.
template <class Void>
struct BasicArray {
  Void* data = nullptr;
  Type type = Type::kF32;
  int rank = 0;
  std::array<int64_t, kMaxRank> shape = {};
  std::array<int64_t, kMaxRank> stride = {};

  /// With its last two axes exchanged. That is how a row-major array stands for a column-major one.
  BasicArray transposed() const {
    BasicArray other = *this;
    if (rank < 2) return other;
    std::swap(other.shape[rank - 2], other.shape[rank - 1]);
    std::swap(other.stride[rank - 2], other.stride[rank - 1]);
    return other;
  }

  operator BasicArray<const void>() const {  // NOLINT(google-explicit-constructor)
    return {data, type, rank, shape, stride};
  }
};

using Array = BasicArray<void>;
using ConstArray = BasicArray<const void>;

/// Row-major, with no gaps.
inline Array dense(void* data, Type type, std::initializer_list<int64_t> shape) {
  if (shape.size() > kMaxRank) throw ShapeError("an array has at most 4 axes");
  Array array{data, type, static_cast<int>(shape.size())};
  uint64_t stride = 1;  // may wrap, for a shape that every operation refuses
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    array.shape[axis] = std::data(shape)[axis];
    array.stride[axis] = static_cast<int64_t>(stride);
    stride *= array.shape[axis];
  }
  return array;
}

inline ConstArray dense(const void* data, Type type, std::initializer_list<int64_t> shape) {
  return dense(const_cast<void*>(data), type, shape);
}

}  // namespace warpfuse::linalg
