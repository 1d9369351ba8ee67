// What products and convolutions share in checking a caller's arrays and restating them as a Product.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "linalg/problem.h"

namespace warpfuse::linalg {

using Strides = std::array<int64_t, kMaxRank>;

/// As messages give it.
std::string shape_of(const ConstArray& array);

/// The extent of an axis, where the last is number 1. One that the array lacks has one element.
inline int64_t from_end(const ConstArray& array, int axis) {
  return axis <= array.rank ? array.shape[array.rank - axis] : 1;
}

/// Each message starts with the operation's name.
class Checker {
 public:
  explicit Checker(std::string_view operation) : operation_(operation) {}

  template <class Failure = ShapeError, class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw Failure(fmt::format("{}: {}", operation_, fmt::format(format, std::forward<Values>(values)...)));
  }

  void check_shape(std::string_view name, const ConstArray& array, int least_rank, int most_rank) const;
  /// Its address too.
  void check(std::string_view name, const ConstArray& array, int least_rank, int most_rank) const;
  void check_output(std::string_view name, const ConstArray& output, const ConstArray& wanted,
                    const ConstArray& a, const ConstArray& b) const;
  void check_types(Type a, Type b) const;

  /// The strides that give `array` the shape of `whole`, as the last of four axes. `given` is for the
  /// message.
  Strides broadcast(std::string_view name, const ConstArray& given, const ConstArray& array,
                    const ConstArray& whole) const;

 private:
  std::string_view operation_;
};

/// An array of the output's shape.
struct Spread {
  std::string_view name;
  ConstArray array;
  Strides strides;

  Layout layout(int64_t batch_stride, int64_t row_stride) const;
};

/// The epilogue's terms and, after them, the output.
using Spreads = std::array<std::optional<Spread>, kTermCount + 1>;

Spreads spreads_of(const Checker& checker, const Epilogue& epilogue, std::string_view output_name,
                   const ConstArray& output);

/// All but the sizes, and the strides of A and B.
Product assemble(const ConstArray& a, const ConstArray& b, void* d, const Epilogue& epilogue, Math math,
                 const Spreads& spreads, const std::function<Layout(const Spread&)>& layout_of);

}  // namespace warpfuse::linalg
