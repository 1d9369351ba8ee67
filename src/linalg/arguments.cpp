// Checks a caller's arrays, and restates them as a Product.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "linalg/overlap.h"
#include "linalg/problem.h"

namespace warpfuse::linalg {
namespace {

// Byte offsets then fit 64 bits with room to spare.
constexpr double kMaxElements = 0x1p56;
// An image's coordinates then fit 32 bits.
constexpr int64_t kMaxImageExtent = 1 << 30;

using Strides = std::array<int64_t, kMaxRank>;

std::string shape_of(const ConstArray& array) {
  return array.rank == 0 ? "a scalar"
                         : fmt::format("{}", fmt::join(std::span(array.shape).first(array.rank), "x"));
}

int64_t from_end(const ConstArray& array, int axis) {
  return axis <= array.rank ? array.shape[array.rank - axis] : 1;
}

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

/// The checks that products and convolutions share. Each message starts with the operation's name.
class Checker {
 public:
  explicit Checker(std::string_view operation) : operation_(operation) {}

  template <class Failure = ShapeError, class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw Failure(fmt::format("{}: {}", operation_, fmt::format(format, std::forward<Values>(values)...)));
  }

  void check_shape(std::string_view name, const ConstArray& array, int least_rank, int most_rank) const {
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

  void check(std::string_view name, const ConstArray& array, int least_rank, int most_rank) const {
    check_shape(name, array, least_rank, most_rank);
    if (std::ranges::count(std::span(array.shape).first(array.rank), 0) > 0) return;
    if (array.data == nullptr) refuse("{} is {}, but its data is null", name, shape_of(array));
    if (reinterpret_cast<uintptr_t>(array.data) % bytes_of(array.type) != 0)
      refuse("{}'s address is no multiple of its elements' {} bytes", name, bytes_of(array.type));
  }

  void check_output(std::string_view name, const ConstArray& output, const ConstArray& wanted,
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

  void check_types(Type a, Type b) const {
    if (a != b && !(is_fp8(a) && is_fp8(b)))
      refuse<ConfigError>("the inputs are {} and {}; convert one to the other's type", name_of(a),
                          name_of(b));
    if (a == Type::kS32) refuse<ConfigError>("inputs cannot be s32; convert them to s8 or f32");
  }

  /// The strides that give `array` the shape of `whole`, as the last of four axes. `given` is for the
  /// message.
  Strides broadcast(std::string_view name, const ConstArray& given, const ConstArray& array,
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

 private:
  std::string_view operation_;
};

/// An array of the output's shape.
struct Spread {
  std::string_view name;
  ConstArray array;
  Strides strides;

  Layout layout(int64_t batch_stride, int64_t row_stride) const {
    return {array.type, batch_stride, row_stride, strides[3], is_aligned(array.data)};
  }
};

/// The epilogue's terms and, after them, the output.
using Spreads = std::array<std::optional<Spread>, kTermCount + 1>;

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

/// All but the sizes, and the strides of A and B.
template <class LayoutOf>
Product assemble(const ConstArray& a, const ConstArray& b, void* d, const Epilogue& epilogue, Math math,
                 const Spreads& spreads, const LayoutOf& layout_of) {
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

void set_strides(Layout& layout, const ConstArray& array) {
  const auto stride = [&](int axis) {
    return from_end(array, axis) > 1 ? array.stride[array.rank - axis] : 0;
  };
  layout.batch_stride = stride(3);
  layout.row_stride = stride(2);
  layout.col_stride = stride(1);
}

Patches patches_of(const ConstArray& images, const ConstArray& filters, const Stepping& stepping) {
  const auto pitch = [&](int axis) { return images.shape[axis] > 1 ? images.stride[axis] : 0; };
  const auto slide = [&](int side) {
    const int64_t extent = images.shape[1 + side];
    const int64_t taps = filters.shape[1 + side];
    const int64_t room = extent + 2 * stepping.padding[side] - (taps - 1) * stepping.dilation[side] - 1;
    return Slide{static_cast<int>(extent),
                 static_cast<int>(taps),
                 static_cast<int>(room / stepping.stride[side] + 1),
                 static_cast<int>(stepping.stride[side]),
                 static_cast<int>(stepping.padding[side]),
                 static_cast<int>(stepping.dilation[side]),
                 pitch(1 + side)};
  };
  return {images.shape[0], pitch(0), slide(0), slide(1), static_cast<int>(images.shape[3]), pitch(3)};
}

}  // namespace

Product product_of(const Gemm& gemm) {
  const Checker checker("gemm");
  const auto& [a, b, d, epilogue, math] = gemm;
  checker.check("A", a, 2, 3);
  checker.check("B", b, 2, 3);
  checker.check("D", d, 2, 3);
  const int64_t m = from_end(a, 2);
  const int64_t n = from_end(b, 1);
  const int64_t k = from_end(a, 1);
  if (from_end(b, 2) != k) {
    checker.refuse("A is {}, so B needs {} rows but has {}{}", shape_of(a), k, from_end(b, 2),
                   n == k ? "; is B transposed?" : "");
  }
  const int64_t batch = from_end(a, 3) != 1   ? from_end(a, 3)
                        : from_end(b, 3) != 1 ? from_end(b, 3)
                                              : from_end(d, 3);
  if (from_end(b, 3) != 1 && from_end(b, 3) != batch)
    checker.refuse("A is a batch of {} and B one of {}; they must be equal, or one of them 1", batch,
                   from_end(b, 3));
  const bool is_batched = std::max({a.rank, b.rank, d.rank}) == 3;
  checker.check_output(
      "D", d,
      is_batched ? ConstArray{.rank = 3, .shape = {batch, m, n}} : ConstArray{.rank = 2, .shape = {m, n}}, a,
      b);
  checker.check_types(a.type, b.type);

  Product product =
      assemble(a, b, d.data, epilogue, math, spreads_of(checker, epilogue, "D", d),
               [](const Spread& spread) { return spread.layout(spread.strides[1], spread.strides[2]); });
  Problem& problem = product.problem;
  problem.batch = batch;
  problem.m = m;
  problem.n = n;
  problem.k = k;
  set_strides(problem.a, a);
  set_strides(problem.b, b.transposed());
  if (std::min(m, n) > 1 && std::abs(problem.d.row_stride) < std::abs(problem.d.col_stride)) {
    problem = transposed(problem);
    std::swap(product.operands.a, product.operands.b);
  }
  return product;
}

std::array<int64_t, 4> conv2d_shape(const ConstArray& input, const ConstArray& filters,
                                    const Stepping& stepping) {
  const Checker checker("conv2d");
  checker.check_shape("the input (N, H, W, C)", input, 4, 4);
  checker.check_shape("the filter array (K, R, S, C)", filters, 4, 4);
  if (input.shape[3] != filters.shape[3]) {
    checker.refuse(
        "the input is {} and the filters are {}, so they have {} and {} channels; the last axis of both "
        "is the channels', and grouped convolutions are not supported",
        shape_of(input), shape_of(filters), input.shape[3], filters.shape[3]);
  }
  const auto check_range = [&](std::string_view name, int64_t value, int64_t least) {
    if (value < least || value > kMaxImageExtent)
      checker.refuse("{} is {}, but may be {} to 2^30", name, value, least);
  };
  check_range("the number of channels", input.shape[3], 0);
  for (int side = 0; side < 2; ++side) {
    check_range("a stride", stepping.stride[side], 1);
    check_range("a padding", stepping.padding[side], 0);
    check_range("a dilation", stepping.dilation[side], 1);
    check_range("a side of the filters", filters.shape[1 + side], 1);
    const int64_t padded = input.shape[1 + side] + 2 * stepping.padding[side];
    const int64_t window = (filters.shape[1 + side] - 1) * stepping.dilation[side] + 1;
    check_range("a side of the padded input", padded, 0);
    if (window > padded) {
      checker.refuse("the filters span {} pixels of {}, but the padded input has only {}", window,
                     side == 0 ? "height" : "width", padded);
    }
  }
  const Patches patches = patches_of(input, filters, stepping);
  return {input.shape[0], patches.y.positions, patches.x.positions, filters.shape[0]};
}

namespace {

/// Of the axes of images, lines and pixels, those from `first` to `last`: the one stride that leads through
/// them, if there is one.
std::optional<int64_t> merged_stride(const std::array<int64_t, 4>& shape, const Strides& strides, int first,
                                     int last) {
  int64_t stride = 0;
  int64_t count = 1;
  for (int axis = last; axis >= first; count *= shape[axis--]) {
    if (shape[axis] <= 1) continue;
    if (count == 1) stride = strides[axis];
    if (strides[axis] != count * stride) return std::nullopt;
  }
  return stride;
}

/// All pixels are the rows of one matrix if every array allows it. Otherwise the images, or else their lines,
/// are a batch. This gives the first axis of the rows.
std::optional<int> first_row_axis(const std::array<int64_t, 4>& shape, const Spreads& spreads) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto allows = [&](const std::optional<Spread>& spread) {
      return !spread || (merged_stride(shape, spread->strides, 0, axis - 1) &&
                         merged_stride(shape, spread->strides, axis, 2));
    };
    if (shape[0] == 0 || shape[3] == 0 || std::ranges::all_of(spreads, allows)) return axis;
  }
  return std::nullopt;
}

std::optional<Product> as_one_product(const Conv2d& conv) {
  const Checker checker("conv2d");
  const auto& [input, filters, output, stepping, epilogue, math] = conv;
  const std::array<int64_t, 4> shape = conv2d_shape(input, filters, stepping);
  checker.check("the input", input, 4, 4);
  checker.check("the filter array", filters, 4, 4);
  checker.check("the output", output, 4, 4);
  checker.check_output("the output", output, {.rank = 4, .shape = shape}, input, filters);
  checker.check_types(input.type, filters.type);

  const Spreads spreads = spreads_of(checker, epilogue, "the output", output);
  const std::optional<int> axis = first_row_axis(shape, spreads);
  if (!axis) return std::nullopt;
  Product product = assemble(input, filters, output.data, epilogue, math, spreads, [&](const Spread& spread) {
    return spread.layout(merged_stride(shape, spread.strides, 0, *axis - 1).value_or(0),
                         merged_stride(shape, spread.strides, *axis, 2).value_or(0));
  });
  Problem& problem = product.problem;
  problem.m = 1;
  for (int i = 0; i < 3; ++i) (i < *axis ? problem.batch : problem.m) *= shape[i];
  problem.n = shape[3];
  problem.k = filters.shape[1] * filters.shape[2] * filters.shape[3];
  problem.convolution = {patches_of(input, filters, stepping), patches_of(filters, filters, {})};
  return product;
}

Conv2d image_of(Conv2d conv, int64_t image) {
  const auto narrow = [&](auto& array, int rank_with_images) {
    if (array.rank != rank_with_images || array.shape[0] == 1) return;
    auto* first = static_cast<char*>(const_cast<void*>(static_cast<const void*>(array.data)));
    array.data = first + image * array.stride[0] * bytes_of(array.type);
    array.shape[0] = 1;
  };
  narrow(conv.input, 4);
  narrow(conv.output, 4);
  if (conv.epilogue.c) narrow(*conv.epilogue.c, 4);
  if (conv.epilogue.bias) narrow(*conv.epilogue.bias, 4);
  if (conv.epilogue.row_scale) narrow(*conv.epilogue.row_scale, 3);
  return conv;
}

}  // namespace

Product product_of(const Conv2d& conv) { return as_one_product(conv).value(); }

void for_each_product(const Conv2d& conv, const std::function<void(const Product&)>& visit) {
  if (const std::optional<Product> whole = as_one_product(conv)) return visit(*whole);
  for (int64_t image = 0; image < conv.input.shape[0]; ++image) visit(product_of(image_of(conv, image)));
}

}  // namespace warpfuse::linalg
