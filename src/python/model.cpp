// Model and Trainer. Their calls let go of the GIL, and take turns instead.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "python/arrays.h"
#include "warpfuse/field/model_file.h"

namespace warpfuse::python {
namespace {

struct SharedModel {
  explicit SharedModel(field::Model made, OutArray borrowed = {})
      : borrowed_params(std::move(borrowed)), model(std::move(made)) {}

  /// Returns `work(stream, reader)`.
  template <class Work>
  auto use(StreamHandle stream, const Work& work) {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex);
    return work(borrow_stream(model.device(), stream), ArrayReader(model.device()));
  }

  OutArray borrowed_params;
  field::Model model;
  std::mutex mutex;
};

struct SharedTrainer {
  explicit SharedTrainer(std::shared_ptr<SharedModel> model)
      : owner(std::move(model)), trainer(owner->model) {}

  std::shared_ptr<SharedModel> owner;
  field::Trainer trainer;
};

using HostVector = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> values_of(const HostVector& array) {
  const T* const values = static_cast<const T*>(array.data());
  return {values, values + array.size()};
}

/// Counts travel as int32, which more libraries know than uint32.
nb::dict to_dict(field::TrainerState&& state) {
  nb::dict arrays;
  for (auto& [name, floats] : state.floats) arrays[name.c_str()] = to_array(std::move(floats));
  for (const auto& [name, counts] : state.counts)
    arrays[name.c_str()] = to_array(std::vector<int32_t>(counts.begin(), counts.end()));
  return arrays;
}

field::TrainerState to_state(const std::map<std::string, HostVector>& arrays) {
  field::TrainerState state;
  for (const auto& [name, array] : arrays) {
    if (array.dtype() == nb::dtype<float>()) {
      state.floats[name] = values_of<float>(array);
    } else if (array.dtype() == nb::dtype<int32_t>()) {
      state.counts[name] = values_of<uint32_t>(array);
    } else {
      throw ElementError("the state's array '" + name + "' must be float32 or int32");
    }
  }
  return state;
}

nb::tuple load(const Stream& stream, const std::filesystem::path& path) {
  field::SavedModel saved = without_gil([&] { return field::load_model(stream, path); });
  const auto pairs = [](const std::vector<field::ColumnScale>& columns) {
    std::vector<std::pair<float, float>> result;
    result.reserve(columns.size());
    for (const auto& [offset, scale] : columns) result.emplace_back(offset, scale);
    return result;
  };
  return nb::make_tuple(std::make_shared<SharedModel>(std::move(saved.model)),
                        saved.trainer ? nb::object(to_dict(std::move(*saved.trainer))) : nb::none(),
                        pairs(saved.scaling.input), pairs(saved.scaling.output));
}

void backward(SharedModel& self, StreamHandle handle, const InArray& input, const InArray& d_output,
              const OutArray& d_params, const OutArray& d_input) {
  self.use(handle, [&](const Stream& stream, const ArrayReader& read) {
    const std::span<float> sums = read.floats("d_params", InArray(d_params));
    zero_memory(stream, sums.data(), std::ssize(std::as_bytes(sums)));
    self.model.backward(stream, read.matrix("input", input), read.matrix("d_output", d_output), sums,
                        read.matrix("d_input", InArray(d_input)));
  });
}

void bind_shared_model(nb::module_& module) {
  nb::class_<SharedModel>(module, "Model")
      .def(
          "__init__",
          [](SharedModel* self, const Device& device, const std::string& config, int n_inputs, int n_outputs,
             uint32_t seed) {
            new (self)
                SharedModel(field::Model(device, field::parse_config(config), n_inputs, n_outputs, seed));
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def_static(
          "in_place",
          [](const Device& device, StreamHandle stream, const std::string& config, int n_inputs,
             int n_outputs, const OutArray& params) {
            const std::span<float> values = ArrayReader(device).floats("params", InArray(params));
            return std::make_shared<SharedModel>(
                field::Model(borrow_stream(device, stream), field::parse_config(config), n_inputs, n_outputs,
                             values),
                params);
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def_static("load", load)
      .def_prop_ro("config", [](const SharedModel& self) { return field::to_json(self.model.config()); })
      .def_prop_ro("n_inputs", [](const SharedModel& self) { return self.model.n_inputs(); })
      .def_prop_ro("n_outputs", [](const SharedModel& self) { return self.model.n_outputs(); })
      .def_prop_ro("n_params", [](const SharedModel& self) { return self.model.n_params(); })
      .def_prop_ro("has_inference_params",
                   [](const SharedModel& self) { return self.model.has_inference_params(); })
      .def("params",
           [](SharedModel& self, StreamHandle handle, bool for_inference) {
             return to_array(self.use(handle, [&](const Stream& stream, const ArrayReader&) {
               return for_inference ? self.model.inference_params(stream) : self.model.params(stream);
             }));
           })
      .def("set_params",
           [](SharedModel& self, StreamHandle handle, bool for_inference,
              const nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>& params) {
             self.use(handle, [&](const Stream& stream, const ArrayReader&) {
               const std::span values(params.data(), params.size());
               if (for_inference) return self.model.set_inference_params(stream, values);
               self.model.set_params(stream, values);
             });
           })
      .def("params_changed",
           [](SharedModel& self, StreamHandle handle) {
             self.use(handle,
                      [&](const Stream& stream, const ArrayReader&) { self.model.params_changed(stream); });
           })
      .def("infer",
           [](SharedModel& self, StreamHandle handle, const InArray& input, const OutArray& output) {
             self.use(handle, [&](const Stream& stream, const ArrayReader& read) {
               self.model.infer(stream, read.matrix("input", input), read.matrix("out", InArray(output)));
             });
           })
      .def("backward", backward)
      .def(
          "save",
          [](SharedModel& self, StreamHandle handle, const std::filesystem::path& path,
             const SharedTrainer* with) {
            self.use(handle, [&](const Stream& stream, const ArrayReader&) {
              field::save_model(stream, path, self.model, {}, with != nullptr ? &with->trainer : nullptr);
            });
          },
          "stream"_a, "path"_a, "trainer"_a.none());
}

template <auto Call>
void take_batch(SharedTrainer& self, StreamHandle handle, const InArray& input, const InArray& target,
                const InArray& pdf) {
  self.owner->use(handle, [&](const Stream& stream, const ArrayReader& read) {
    (self.trainer.*Call)(stream, read.matrix("input", input), read.matrix("target", target),
                         read.matrix("pdf", pdf));
  });
}

template <auto Call>
auto on_stream(SharedTrainer& self, StreamHandle handle) {
  return self.owner->use(
      handle, [&](const Stream& stream, const ArrayReader&) { return (self.trainer.*Call)(stream); });
}

void bind_shared_trainer(nb::module_& module) {
  using field::Trainer;
  nb::class_<SharedTrainer>(module, "Trainer")
      .def(nb::init<std::shared_ptr<SharedModel>>(), nb::call_guard<nb::gil_scoped_release>())
      .def("step", take_batch<&Trainer::train_step>, "stream"_a, "input"_a, "target"_a, "pdf"_a.none())
      .def("accumulate", take_batch<&Trainer::accumulate>, "stream"_a, "input"_a, "target"_a, "pdf"_a.none())
      .def("update", on_stream<&Trainer::update>)
      .def("loss", on_stream<&Trainer::loss>)
      .def("steps", on_stream<&Trainer::steps>)
      .def_prop_rw(
          "learning_rate", [](const SharedTrainer& self) { return self.trainer.learning_rate(); },
          [](SharedTrainer& self, float rate) { self.trainer.set_learning_rate(rate); })
      .def("device_loss",
           [](SharedTrainer& self) {
             return share(self.owner->model.device(), self.trainer.device_loss(), {}, nb::find(self));
           })
      .def("gradient",
           [](SharedTrainer& self) {
             const Buffer<float>& gradient = self.trainer.gradient();
             return share(self.owner->model.device(), gradient.data(), {static_cast<size_t>(gradient.size())},
                          nb::find(self));
           })
      .def("state", [](SharedTrainer& self,
                       StreamHandle handle) { return to_dict(on_stream<&Trainer::state>(self, handle)); })
      .def("set_state",
           [](SharedTrainer& self, StreamHandle handle, const std::map<std::string, HostVector>& arrays) {
             self.owner->use(handle, [&](const Stream& stream, const ArrayReader&) {
               self.trainer.set_state(stream, to_state(arrays));
             });
           });
}

}  // namespace

void bind_model(nb::module_& module) {
  bind_shared_trainer(module);
  bind_shared_model(module);
}

}  // namespace warpfuse::python
