// The extension warpfuse._native, which python/warpfuse/_native.pyi describes.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

#include "warpfuse/runtime/stream.h"

namespace warpfuse::python {

namespace nb = nanobind;
using nb::literals::operator""_a;  // NOLINT(misc-unused-using-decls)

/// A CUstream as Python libraries give it. The CPU ignores it.
using StreamHandle = uintptr_t;

inline Stream borrow_stream(const Device& device, StreamHandle handle) {
  return Stream::borrow(device, reinterpret_cast<void*>(handle));  // NOLINT(performance-no-int-to-ptr)
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void bind_operator(nb::module_& module);
void bind_model(nb::module_& module);
void bind_products(nb::module_& module);
void bind_measure(nb::module_& module);
void bind_spike(nb::module_& module);
void bind_texture(nb::module_& module);

}  // namespace warpfuse::python
