// Errors, devices and streams.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "python/arrays.h"
#include "warpfuse/base/error.h"
#include "warpfuse/base/version.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::python {
namespace {

template <class Exception>
void translate_to(const char* name) {
  const nb::handle type = nb::object(nb::module_::import_("warpfuse.errors").attr(name)).release();
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          PyErr_Format(static_cast<PyObject*>(python_type), "%s", error.what());
        }
      },
      type.ptr());
}

// Later translators are tried first.
void bind_errors() {
  translate_to<Error>("Error");
  translate_to<ConfigError>("ConfigError");
  translate_to<ShapeError>("ShapeError");
  translate_to<FileError>("FileError");
  translate_to<DeviceError>("DeviceError");
  translate_to<OutOfMemoryError>("OutOfMemoryError");
  translate_to<DivergenceError>("DivergenceError");
  translate_to<ElementError>("DtypeError");
}

/// Copies of a device come and go without the GIL.
Allocator allocator_calling(const nb::callable& allocate) {
  const std::shared_ptr<PyObject> function(allocate.inc_ref().ptr(), [](PyObject* owned) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    nb::handle(owned).dec_ref();
  });
  return [function](int64_t bytes) {
    const nb::gil_scoped_acquire gil;
    const auto array = std::make_shared<OutArray>(nb::cast<OutArray>(nb::handle(function.get())(bytes)));
    return std::shared_ptr<void>(array, array->data());
  };
}

void bind_runtime(nb::module_& module) {
  nb::class_<Device>(module, "Device")
      .def(
          "__init__",
          [](Device* self, const std::string& name, int threads) {
            new (self) Device({name, threads});
          },
          "name"_a, "threads"_a = 0, nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("id", &Device::id)
      .def_prop_ro("description", &Device::description)
      .def("with_allocator", [](const Device& self, const nb::callable& allocate) {
        return self.with_allocator(allocator_calling(allocate));
      });

  nb::class_<Stream>(module, "Stream")
      .def(nb::init<Device>())
      .def_prop_ro("handle", [](const Stream& self) { return reinterpret_cast<StreamHandle>(self.native()); })
      .def("synchronize", &Stream::synchronize, nb::call_guard<nb::gil_scoped_release>());

  module.def("empty", [](const Device& device, const std::vector<size_t>& shape) {
    const size_t size = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
    // Some libraries take a null pointer for an error, even with no rows.
    auto buffer = std::make_unique<Buffer<float>>(device, std::max<size_t>(size, 1), "a result");
    const float* const data = buffer->data();
    return share(device, data, shape, keep(std::move(buffer)));
  });

  module.def("system_facts", [] {
    std::vector<std::pair<std::string, std::string>> facts;
    for (const auto& [name, value] : system_facts()) facts.emplace_back(name, value);
    return facts;
  });
  module.attr("__version__") = version();
}

}  // namespace
}  // namespace warpfuse::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace nb = nanobind;
  namespace python = warpfuse::python;
  nb::set_leak_warnings(
      false);  // PyTorch holds on to operators, and so to devices, past the interpreter's end
  python::bind_errors();
  python::bind_runtime(module);
  python::bind_operator(module);
  python::bind_model(module);
  python::bind_products(module);
  python::bind_measure(module);
  python::bind_texture(module);
  python::bind_spike(module);
}
