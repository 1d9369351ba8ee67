// Checks a convolution's arrays, and restates them as one Product or several.
#include "linalg/arguments.h"

namespace warpfuse::linalg {
namespace {

// An image's coordinates then fit 32 bits.
constexpr int64_t kMaxImageExtent = 1 << 30;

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

Product product_of(const Conv2d& conv) { return as_one_product(conv).value(); }

void for_each_product(const Conv2d& conv, const std::function<void(const Product&)>& visit) {
  if (const std::optional<Product> whole = as_one_product(conv)) return visit(*whole);
  for (int64_t image = 0; image < conv.input.shape[0]; ++image) visit(product_of(image_of(conv, image)));
}

}  // namespace warpfuse::linalg
