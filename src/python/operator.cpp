// Configs, layouts and the stateless Operator behind PyTorch's modules.
#include "field/operator.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "field/initial_params.h"
#include "field/limits.h"
#include "python/arrays.h"

namespace warpfuse::python {
namespace {

using field::ModelLayout, field::Operator;

using ReadConfig = std::pair<std::string, std::vector<std::string>>;

/// `read(warn)` gives a Config. This spells it out, and collects its warnings.
template <class Read>
ReadConfig spelt_out(const Read& read) {
  std::vector<std::string> warnings;
  const field::Config config = read([&](const std::string& warning) { warnings.push_back(warning); });
  return {field::to_json(config), warnings};
}

/// With no `n_outputs`, of the config's encoding alone.
ModelLayout make_layout(const std::string& json, int n_inputs, std::optional<int> n_outputs, bool is_padded) {
  const field::Config config = field::parse_config(json);
  if (n_outputs) return {config, n_inputs, *n_outputs};
  return {field::EncodingLayout(config.encoding, n_inputs, is_padded ? field::kWidthMultiple : 1),
          config.precision, config.deterministic};
}

void bind_layout(nb::module_& module) {
  module.def("parse_config", [](const std::string& json) {
    return spelt_out([&](const WarningHandler& warn) { return field::parse_config(json, "config", warn); });
  });
  module.def("load_config", [](const std::filesystem::path& path) {
    return spelt_out([&](const WarningHandler& warn) { return field::load_config(path, warn); });
  });
  nb::class_<ModelLayout>(module, "Layout")
      .def(nb::new_(&make_layout), "config"_a, "n_inputs"_a, "n_outputs"_a.none(), "is_padded"_a = false)
      .def_ro("n_outputs", &ModelLayout::n_outputs)
      .def_ro("n_network_params", &ModelLayout::n_network_params)
      .def_prop_ro("n_params", &ModelLayout::n_params)
      .def("named_params",
           [](const ModelLayout& self) {
             std::vector<std::tuple<std::string, int64_t, int64_t, int64_t>> all;
             for (const auto& [name, first, rows, cols] : self.named_params())
               all.emplace_back(name, first, rows, cols);
             return all;
           })
      .def("initial_params", [](const ModelLayout& self, uint64_t seed) {
        return to_array(without_gil([&] { return field::initial_params(self, seed); }));
      });
}

/// `allocate(bytes)` gives an array that may be let go as soon as the work on it is queued.
template <auto Call>
void run(Operator& self, StreamHandle stream, nb::handle allocate, const Operator::Arrays& arrays) {
  OutArray lent;
  const nb::gil_scoped_release released;
  (self.*Call)(borrow_stream(self.device(), stream), arrays, [&](int64_t bytes, int64_t /*most_bytes*/) {
    const nb::gil_scoped_acquire gil;
    lent = nb::cast<OutArray>(allocate(bytes));
    return static_cast<std::byte*>(lent.data());
  });
}

void forward(Operator& self, StreamHandle stream, nb::handle allocate, const InArray& params,
             const InArray& input, const InArray& saved, const InArray& output) {
  const ArrayReader read(self.device());
  run<&Operator::forward>(self, stream, allocate,
                          {.params = read.floats("params", params),
                           .input = read.any_matrix("input", input),
                           .output = read.any_matrix("output", output),
                           .saved = read.bytes("saved", saved)});
}

void operator_backward(Operator& self, StreamHandle stream, nb::handle allocate, const InArray& params,
                       const InArray& input, const InArray& saved, const InArray& d_output,
                       const InArray& d_params, const InArray& d_input, const InArray& dd_input,
                       const InArray& dd_output) {
  const ArrayReader read(self.device());
  (dd_input.is_valid()
       ? run<&Operator::double_backward>
       : run<&Operator::backward>)(self, stream, allocate,
                                   {read.floats("params", params), read.any_matrix("input", input),
                                    read.any_matrix("dd_output", dd_output),
                                    read.any_matrix("d_output", d_output), read.floats("d_params", d_params),
                                    read.any_matrix("d_input", d_input),
                                    read.any_matrix("dd_input", dd_input), read.bytes("saved", saved)});
}

}  // namespace

void bind_operator(nb::module_& module) {
  bind_layout(module);
  nb::class_<Operator>(module, "Operator")
      .def(nb::init<const Device&, ModelLayout, const std::string&>(),
           nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("has_half_arrays",
                   [](const Operator& self) { return self.narrowest_type() != field::Precision::kFp32; })
      .def_prop_ro("saved_size",
                   [](const Operator& self) {
                     const field::SavedSize size = self.saved_size();
                     return std::tuple(size.fixed_bytes, size.row_bytes, field::SavedSize::kRowMultiple);
                   })
      .def("forward", forward, "stream"_a, "allocate"_a, "params"_a, "input"_a, "saved"_a.none(), "output"_a)
      .def("backward", operator_backward, "stream"_a, "allocate"_a, "params"_a, "input"_a, "saved"_a.none(),
           "d_output"_a, "d_params"_a.none(), "d_input"_a.none(), "dd_input"_a.none(), "dd_output"_a.none());
}

}  // namespace warpfuse::python
