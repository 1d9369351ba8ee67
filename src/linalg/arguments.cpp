#include "linalg/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "linalg/overlap.h"

namespace warpfuse::linalg {
namespace {

// Byte offsets then fit 64 bits with room to spare.
constexpr double kMaxElements = 0x1p56;

/// With a new axis of one element, which has `axes_after` after it.
ConstArray with_axis(ConstArray array, int axes_after) {
  if (array.rank < axes_after) return array;
  for (int axis = array.rank; axis > array.rank - axes_after; --axis) {
    array.shape[axis] = array.shape[axis - 1];
    array.stride[axis] = array.stride[axis - 1];
  }
  array.shape[array.rank++ - axes_after] = 1;
  return array;
}

bool is_aligned(const void* data) { return reinterpret_cast<uintptr_t>(data) % 16 == 0; }

}  // namespace

std::string shape_of(const ConstArray& array) {
  return array.rank == 0 ? "a scalar"
                         : fmt::format("{}", fmt::join(std::span(array.shape).first(array.rank), "x"));
}

void Checker::check_shape(std::string_view name, const ConstArray& array, int least_rank,
                          int most_rank) const {
  if (array.rank < least_rank || array.rank > most_rank) {
    refuse("{} has {} axes, but needs {}", name, array.rank,
           least_rank == most_rank ? fmt::format("{}", most_rank)
                                   : fmt::format("{} to {}", least_rank, most_rank));
  }
  double elements = 1;
  double reach = 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.shape[axis] < 0) refuse("{} is {}, but no size may be negative", name, shape_of(array));
    const auto extent = static_cast<double>(std::max<int64_t>(array.shape[axis], 1));
    elements *= extent;
    reach += (extent - 1) * std::abs(static_cast<double>(array.stride[axis]));
  }
  if (std::max(elements, reach) > kMaxElements)
    refuse("{} is {}, and spans more than 2^56 elements", name, shape_of(array));
}

void Checker::check(std::string_view name, const ConstArray& array, int least_rank, int most_rank) const {
  check_shape(name, array, least_rank, most_rank);
  if (std::ranges::count(std::span(array.shape).first(array.rank), 0) > 0) return;
  if (array.data == nullptr) refuse("{} is {}, but its data is null", name, shape_of(array));
  if (reinterpret_cast<uintptr_t>(array.data) % bytes_of(array.type) != 0)
    refuse("{}'s address is no multiple of its elements' {} bytes", name, bytes_of(array.type));
}

void Checker::check_output(std::string_view name, const ConstArray& output, const ConstArray& wanted,
                           const ConstArray& a, const ConstArray& b) const {
  if (!std::ranges::equal(std::span(output.shape).first(output.rank),
                          std::span(wanted.shape).first(wanted.rank)))
    refuse("{} is {}, but the result is {}", name, shape_of(output), shape_of(wanted));
  if (std::ranges::count(std::span(output.shape).first(output.rank), 0) > 0) return;
  for (int axis = 0; axis < output.rank; ++axis) {
    if (output.shape[axis] > 1 && output.stride[axis] == 0)
      refuse("{} has stride 0 on axis {}, so its elements overlap", name, axis);
  }
  if (share_memory(output, a) || share_memory(output, b))
    refuse("{} overlaps an input, which would be overwritten while it is read", name);
}

void Checker::check_types(Type a, Type b) const {
  if (a != b && !(is_fp8(a) && is_fp8(b)))
    refuse<ConfigError>("the inputs are {} and {}; convert one to the other's type", name_of(a), name_of(b));
  if (a == Type::kS32) refuse<ConfigError>("inputs cannot be s32; convert them to s8 or f32");
}

Strides Checker::broadcast(std::string_view name, const ConstArray& given, const ConstArray& array,
                           const ConstArray& whole) const {
  Strides strides = {};
  for (int axis = 1; axis <= array.rank; ++axis) {
    if (from_end(array, axis) == 1) continue;
    if (from_end(array, axis) != from_end(whole, axis)) {
      refuse("{} is {}, which does not fit a result of {}: it has {} values where that has {}", name,
             shape_of(given), shape_of(whole), from_end(array, axis), from_end(whole, axis));
    }
    strides[kMaxRank - axis] = array.stride[array.rank - axis];
  }
  return strides;
}

Layout Spread::layout(int64_t batch_stride, int64_t row_stride) const {
  return {array.type, batch_stride, row_stride, strides[3], is_aligned(array.data)};
}

Spreads spreads_of(const Checker& checker, const Epilogue& epilogue, std::string_view output_name,
                   const ConstArray& output) {
  const auto spread = [&](std::string_view name, const std::optional<ConstArray>& given, int most_rank,
                          std::optional<int> new_axis = {}) -> std::optional<Spread> {
    if (!given) return std::nullopt;
    checker.check(name, *given, 0, most_rank);
    return Spread{name, *given,
                  checker.broadcast(name, *given, new_axis ? with_axis(*given, *new_axis) : *given, output)};
  };
  Spreads all = {spread("row_scale", epilogue.row_scale, output.rank - 1, 0),
                 spread("col_scale", epilogue.col_scale, output.rank == 3 ? 2 : 1, 1),
                 spread("C", epilogue.c, output.rank), spread("bias", epilogue.bias, output.rank),
                 spread(output_name, output, output.rank)};
  if (epilogue.beta == 0) all[kAddend].reset();
  for (const std::optional<Spread>& term : std::span(all).first(kTermCount)) {
    // Each element is read before that same element is written.
    const bool is_in_place = term && term->array.data == output.data &&
                             term->strides == all.back()->strides &&
                             bytes_of(term->array.type) == bytes_of(output.type);
    if (term && !is_in_place && share_memory(term->array, output))
      checker.refuse("{} overlaps {}, but is not the very same view; copy it", term->name, output_name);
  }
  return all;
}

Product assemble(const ConstArray& a, const ConstArray& b, void* d, const Epilogue& epilogue, Math math,
                 const Spreads& spreads, const std::function<Layout(const Spread&)>& layout_of) {
  Product product{.problem = {.a = {.type = a.type, .is_aligned = is_aligned(a.data)},
                              .b = {.type = b.type, .is_aligned = is_aligned(b.data)},
                              .d = layout_of(spreads.back().value()),
                              .has_alpha = epilogue.alpha != 1,
                              .activation = epilogue.activation,
                              .math = a.type == Type::kF32 ? math : Math::kFp32},
                  .operands = {a.data, b.data, d, {}, epilogue.alpha, epilogue.beta}};
  for (int term = 0; term < kTermCount; ++term) {
    if (const std::optional<Spread>& spread = spreads[term]) {
      product.problem.terms[term] = layout_of(*spread);
      product.operands.terms[term] = spread->array.data;
    }
  }
  return product;
}

}  // namespace warpfuse::linalg
