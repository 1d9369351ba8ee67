// Between DLPack's arrays and ours, with no copy.
#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "field/any_matrix.h"
#include "python/bindings.h"

namespace warpfuse::python {

// Either may be None, which gives an empty view.
using InArray = nb::ndarray<nb::ro>;
using OutArray = nb::ndarray<>;
/// For any library's from_dlpack.
using Result = nb::ndarray<nb::array_api>;

/// Becomes a TypeError.
struct ElementError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Such as "float32".
std::string type_name(nb::dlpack::dtype type);
/// As Device::id().
std::string place_of(const InArray& array);

/// Takes views of arrays that must be on one device. Errors call an array by `name`. It needs no GIL.
class ArrayReader {
 public:
  explicit ArrayReader(const Device& device) : device_(device) {}

  field::AnyMatrix any_matrix(std::string_view name, const InArray& array) const;
  MatrixView<float> matrix(std::string_view name, const InArray& array) const;
  std::span<float> floats(std::string_view name, const InArray& array) const;
  std::span<std::byte> bytes(std::string_view name, const InArray& array) const;

 private:
  void check(std::string_view name, const InArray& array, size_t rank) const;

  const Device& device_;
};

/// `data` is on `device`, and `owner` keeps it alive.
Result share(const Device& device, const void* data, const std::vector<size_t>& shape, nb::handle owner,
             nb::dlpack::dtype dtype = nb::dtype<float>());

/// A Python object that owns `value`.
template <class T>
nb::capsule keep(std::unique_ptr<T> value) {
  return {value.release(), [](void* owned) noexcept { delete static_cast<T*>(owned); }};
}

template <class T>
Result to_array(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  T* const data = owned->data();
  const size_t size = owned->size();
  return {data, {size}, keep(std::move(owned)), {}, nb::dtype<T>(), nb::device::cpu::value};
}

}  // namespace warpfuse::python
