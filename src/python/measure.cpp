// Timing of Python's callables, which keeps the GIL. Runs cross as the JSON of their files.
#include "warpfuse/measure/measure.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "python/bindings.h"
#include "warpfuse/io/file.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::python {
namespace {

using Checks = std::vector<std::tuple<std::string, double, double>>;

measure::Subject subject_of(std::string name, const nb::callable& call, const nb::callable& verify,
                            double work, std::string unit) {
  const auto checks = [verify] {
    std::vector<measure::Check> all;
    for (const auto& [what, error, limit] : nb::cast<Checks>(verify())) all.push_back({what, error, limit});
    return all;
  };
  return {std::move(name), [call] { call(); }, checks, work, std::move(unit)};
}

/// A built-in callable never returns to the interpreter, which is where Ctrl-C is otherwise noticed.
bool raise_if_interrupted() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return false;
}

std::string run_subjects(const Device& device, StreamHandle handle,
                         const std::vector<measure::Subject>& subjects, double seconds, double precision,
                         double threshold, bool is_cold, bool times_host, bool drops_throttled) {
  const Stream stream = borrow_stream(device, handle);
  const measure::Options options{.precision = precision,
                                 .seconds = seconds,
                                 .threshold = threshold,
                                 .cache = is_cold ? measure::Cache::kCold : measure::Cache::kHot,
                                 .clock = times_host ? measure::Clock::kHost : measure::Clock::kDevice,
                                 .drops_throttled = drops_throttled,
                                 .is_interrupted = raise_if_interrupted};
  return measure::to_json({.environment = measure::environment_of(device),
                           .results = subjects.size() == 1
                                          ? std::vector{time(stream, subjects.front(), options)}
                                          : compare(stream, subjects, options)});
}

measure::Run parse(const std::string& json) { return measure::parse_run(json, "results"); }

}  // namespace

void bind_measure(nb::module_& module) {
  nb::class_<measure::Subject>(module, "Subject").def(nb::new_(&subject_of));
  module.def("measure", &run_subjects);
  module.def("run_table", [](const std::string& json) { return to_table(parse(json).results); });
  module.def("save_run", [](const std::string& json, const std::filesystem::path& path, bool as_csv) {
    io::write_file(path, as_csv ? to_csv(parse(json)) : to_json(parse(json)));
  });
}

}  // namespace warpfuse::python
