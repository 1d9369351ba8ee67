#include "python/arrays.h"

#include <fmt/format.h>

#include "warpfuse/base/error.h"

namespace warpfuse::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr nb::dlpack::dtype kFp16{static_cast<uint8_t>(Code::Float), 16, 1};
constexpr nb::dlpack::dtype kBf16{static_cast<uint8_t>(Code::Bfloat), 16, 1};

void require_floats(std::string_view name, const InArray& array) {
  if (!array.is_valid() || array.dtype() == nb::dtype<float>()) return;
  throw ElementError(fmt::format("{} is {}, but must be float32", name, type_name(array.dtype())));
}

}  // namespace

std::string type_name(nb::dlpack::dtype type) {
  constexpr std::string_view kNames[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return type.code < std::size(kNames) ? fmt::format("{}{}", kNames[type.code], type.bits)
                                       : fmt::format("DLPack's {}-bit type {}", type.bits, type.code);
}

std::string place_of(const InArray& array) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return "cpu";
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return fmt::format("cuda:{}", array.device_id());
    default: return fmt::format("DLPack's device type {}", array.device_type());
  }
}

void ArrayReader::check(std::string_view name, const InArray& array, size_t rank) const {
  if (const std::string place = place_of(array); place != device_.id()) {
    throw DeviceError(
        fmt::format("{} is on {}, but the model is on {}; move one to the other", name, place, device_.id()));
  }
  if (array.ndim() != rank) {
    throw ShapeError(fmt::format("{} has shape ({}), but must have {}", name,
                                 fmt::join(array.shape_ptr(), array.shape_ptr() + array.ndim(), ", "),
                                 rank == 1 ? "one dimension" : "two dimensions, with one sample a row"));
  }
}

field::AnyMatrix ArrayReader::any_matrix(std::string_view name, const InArray& array) const {
  if (!array.is_valid()) return {};
  check(name, array, 2);
  const field::Precision type = array.dtype() == kFp16   ? field::Precision::kFp16
                                : array.dtype() == kBf16 ? field::Precision::kBf16
                                                         : field::Precision::kFp32;
  if (type == field::Precision::kFp32) require_floats(name, array);
  const int64_t* const shape = array.shape_ptr();
  return {MatrixView<const std::byte>{static_cast<const std::byte*>(array.data()),
                                      {shape[0], shape[1]},
                                      {array.stride(0), array.stride(1)}},
          type};
}

MatrixView<float> ArrayReader::matrix(std::string_view name, const InArray& array) const {
  require_floats(name, array);
  return any_matrix(name, array).as<float>();
}

std::span<float> ArrayReader::floats(std::string_view name, const InArray& array) const {
  require_floats(name, array);
  return {reinterpret_cast<float*>(bytes(name, array).data()), array.size()};
}

std::span<std::byte> ArrayReader::bytes(std::string_view name, const InArray& array) const {
  if (!array.is_valid()) return {};
  check(name, array, 1);
  if (array.size() > 1 && array.stride(0) != 1) {
    throw ShapeError(fmt::format("{} has a stride of {}, but must be contiguous", name, array.stride(0)));
  }
  return {static_cast<std::byte*>(const_cast<void*>(array.data())), array.nbytes()};
}

Result share(const Device& device, const void* data, const std::vector<size_t>& shape, nb::handle owner,
             nb::dlpack::dtype dtype) {
  return {const_cast<void*>(data),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dtype,
          device.is_gpu() ? nb::device::cuda::value : nb::device::cpu::value,
          device.ordinal()};
}

}  // namespace warpfuse::python
