// gemm and conv2d. Their calls let go of the GIL, and take turns instead.
#include "warpfuse/linalg/products.h"

#include <fmt/core.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>

#include "python/arrays.h"
#include "warpfuse/base/error.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::python {
namespace {

using linalg::ConstArray;
using linalg::Type;
using Code = nb::dlpack::dtype_code;
using Shape = std::vector<int64_t>;
using Pair = std::array<int64_t, 2>;

struct Dtype {
  /// As NumPy, PyTorch and JAX call it.
  std::string_view name;
  Type type;
  Code code;
  /// Of a product, unless the caller chooses.
  std::string_view result;

  nb::dlpack::dtype dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * linalg::bytes_of(type)), 1};
  }
};

constexpr Dtype kDtypes[] = {{"float16", Type::kF16, Code::Float, "float16"},
                             {"bfloat16", Type::kBf16, Code::Bfloat, "bfloat16"},
                             {"float32", Type::kF32, Code::Float, "float32"},
                             {"int8", Type::kS8, Code::Int, "int32"},
                             {"int32", Type::kS32, Code::Int, "int32"},
                             {"float8_e4m3fn", Type::kE4m3, Code::Float8_E4M3FN, "bfloat16"},
                             {"float8_e5m2", Type::kE5m2, Code::Float8_E5M2, "bfloat16"}};

[[noreturn]] void refuse_dtype(std::string_view name, std::string_view given) {
  if (given == "float64")
    throw ElementError(fmt::format("{} is float64, but fp64 products are not supported; use float32", name));
  std::string known;
  for (const Dtype& dtype : kDtypes) known += fmt::format("{}{}", known.empty() ? "" : ", ", dtype.name);
  throw ElementError(fmt::format("{} is {}, but must be one of {}", name, given, known));
}

const Dtype& dtype_of(std::string_view name, const InArray& array) {
  const Dtype* const found = std::ranges::find(kDtypes, array.dtype(), &Dtype::dlpack);
  if (found == std::end(kDtypes)) refuse_dtype(name, type_name(array.dtype()));
  return *found;
}

const Dtype& dtype_named(std::string_view name, std::string_view dtype) {
  const Dtype* const found = std::ranges::find(kDtypes, dtype, &Dtype::name);
  if (found == std::end(kDtypes)) refuse_dtype(name, dtype);
  return *found;
}

/// The library checks this too, but in its own names for the types.
void check_factors(const Dtype& first, const Dtype& second) {
  if (first.type == Type::kS32) throw ElementError("inputs cannot be int32; convert them to int8 or float32");
  if (first.type != second.type && !(is_fp8(first.type) && is_fp8(second.type))) {
    throw ElementError(
        fmt::format("the inputs are {} and {}; convert one to the other's type", first.name, second.name));
  }
}

/// With no check: the product makes those.
Shape gemm_shape(const ConstArray& a, const ConstArray& b) {
  Shape shape = {a.shape[std::max(a.rank - 2, 0)], b.shape[std::max(b.rank - 1, 0)]};
  if (a.rank == 3 || b.rank == 3)
    shape.insert(shape.begin(), (a.rank == 3 && (a.shape[0] != 1 || b.rank != 3) ? a : b).shape[0]);
  return shape;
}

/// What gemm and conv2d both take. It keeps the arrays alive.
struct Options {
  float alpha;
  float beta;
  InArray c;
  InArray bias;
  InArray row_scale;
  InArray col_scale;
  linalg::Activation activation;
  linalg::Math math;
};

/// A context, and the one stream that it serves.
class Products {
 public:
  Products(const Device& device, StreamHandle stream)
      : stream_(borrow_stream(device, stream)), context_(device) {}

  /// `output` takes the result's shape and the name of its usual type, and gives the array to fill.
  void gemm(const InArray& a, const InArray& b, const nb::callable& output, const Options& options) {
    linalg::Gemm gemm = {read("a", a), read("b", b), {}, epilogue_of(options), options.math};
    check_factors(dtype_of("a", a), dtype_of("b", b));
    const auto d = nb::cast<OutArray>(output(gemm_shape(gemm.a, gemm.b), dtype_of("a", a).result));
    gemm.d = read("out", InArray(d));
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    context_.gemm(stream_, gemm);
  }

  void conv2d(const InArray& input, const InArray& filters, const Pair& stride, const Pair& padding,
              const Pair& dilation, const nb::callable& output, const Options& options) {
    linalg::Conv2d conv = {read("input", input),        read("filters", filters), {},
                           {stride, padding, dilation}, epilogue_of(options),     options.math};
    check_factors(dtype_of("input", input), dtype_of("filters", filters));
    const auto d = nb::cast<OutArray>(output(linalg::conv2d_shape(conv.input, conv.filters, conv.stepping),
                                             dtype_of("input", input).result));
    conv.output = read("out", InArray(d));
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    context_.conv2d(stream_, conv);
  }

  Result empty(const std::vector<size_t>& shape, std::string_view dtype_name) const {
    const Dtype& dtype = dtype_named("out_dtype", dtype_name);
    const Device& device = stream_.device();
    // Some libraries take a null pointer for an error, even with no elements.
    const size_t size =
        std::max<size_t>(std::reduce(shape.begin(), shape.end(), size_t{1}, std::multiplies()), 1);
    auto buffer = std::make_unique<RawBuffer>(device, size, linalg::bytes_of(dtype.type), "a result");
    const void* const data = buffer->data();
    return share(device, data, shape, keep(std::move(buffer)), dtype.dlpack());
  }

 private:
  linalg::Array read(std::string_view name, const InArray& array) const {
    if (const std::string place = place_of(array); place != stream_.device().id()) {
      throw DeviceError(fmt::format("{} is on {}, but the first array is on {}; move one to the other", name,
                                    place, stream_.device().id()));
    }
    if (array.ndim() > linalg::kMaxRank)
      throw ShapeError(
          fmt::format("{} has {} axes, which is more than any product takes", name, array.ndim()));
    linalg::Array view = {const_cast<void*>(array.data()), dtype_of(name, array).type,
                          static_cast<int>(array.ndim())};
    std::copy_n(array.shape_ptr(), view.rank, view.shape.begin());
    std::copy_n(array.stride_ptr(), view.rank, view.stride.begin());
    return view;
  }

  linalg::Epilogue epilogue_of(const Options& options) const {
    const auto term = [&](std::string_view name, const InArray& array) {
      return array.is_valid() ? std::optional<ConstArray>(read(name, array)) : std::nullopt;
    };
    return {options.alpha,
            options.beta,
            term("c", options.c),
            term("bias", options.bias),
            term("row_scale", options.row_scale),
            term("col_scale", options.col_scale),
            options.activation};
  }

  Stream stream_;
  linalg::Context context_;
  std::mutex mutex_;
};

}  // namespace

void bind_products(nb::module_& module) {
  nb::class_<Options>(module, "ProductOptions")
      .def(
          "__init__",
          [](Options* self, float alpha, float beta, const InArray& c, const InArray& bias,
             const InArray& row_scale, const InArray& col_scale, std::string_view activation,
             std::string_view math) {
            new (self) Options{alpha,
                               beta,
                               c,
                               bias,
                               row_scale,
                               col_scale,
                               linalg::activation_named(activation),
                               linalg::math_named(math)};
          },
          "alpha"_a, "beta"_a, "c"_a.none(), "bias"_a.none(), "row_scale"_a.none(), "col_scale"_a.none(),
          "activation"_a, "math"_a);

  nb::class_<Products>(module, "Products")
      .def(nb::init<const Device&, StreamHandle>())
      .def("gemm", &Products::gemm)
      .def("conv2d", &Products::conv2d)
      .def("empty", &Products::empty);

  module.def("check_dtype", [](std::string_view name, std::string_view dtype) { dtype_named(name, dtype); });
}

}  // namespace warpfuse::python
