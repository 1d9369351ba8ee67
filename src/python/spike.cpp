// Spiking networks. Arrays are the host's and flat, and python/warpfuse/spike.py gives them their shapes.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>

#include "python/arrays.h"
#include "warpfuse/io/file.h"
#include "warpfuse/spike/trainer.h"

namespace warpfuse::python {
namespace {

using spike::Network;
using spike::Setup;
using FloatRows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using NamedScores = std::vector<std::pair<std::string, double>>;

std::span<const float> row_of(const FloatRows& rows, size_t row) {
  return {rows.data() + row * rows.shape(1), rows.shape(1)};
}

NamedScores named_scores(const std::vector<spike::Score>& scores) {
  NamedScores named;
  for (const auto& [name, value] : scores) named.emplace_back(name, value);
  return named;
}

/// It is called without the GIL.
void warn_in_python(const std::string& message) {
  const nb::gil_scoped_acquire gil;
  if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", message.c_str()) != 0) throw nb::python_error();
}

/// Python's threads take turns with it, and hold no GIL while they wait or work.
class SpikeNetwork {
 public:
  template <class Start>
  SpikeNetwork(const Device& device, const Start& start) : trainer_(device, start) {}

  template <class Work>
  auto use(const Work& work) {
    const nb::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    return work(trainer_);
  }
  template <class Work>
  auto use_network(const Work& work) {
    return use([&](spike::Trainer& trainer) { return work(trainer.network()); });
  }

  /// These never change.
  const spike::Model& model() { return trainer_.network().model(); }
  const Device& device() { return trainer_.network().device(); }
  int ndata() { return trainer_.network().ndata(); }

 private:
  spike::Trainer trainer_;
  std::mutex mutex_;
};

template <void (Network::*Method)()>
void call_network(SpikeNetwork& self) {
  self.use_network([](Network& network) { (network.*Method)(); });
}

template <std::vector<float> (Network::*Method)(int, std::string_view)>
Result read_network(SpikeNetwork& self, int index, const std::string& variable) {
  return to_array(self.use_network([&](Network& network) { return (network.*Method)(index, variable); }));
}

struct ModulatorField {
  const char* name;
  size_t offset_bytes;
  size_t size_bytes;
};

#define WARPFUSE_FIELD(name) \
  { #name, offsetof(spike::Modulators, name), sizeof(spike::Modulators::name) }
constexpr ModulatorField kModulatorFields[] = {
    WARPFUSE_FIELD(dopamine),          WARPFUSE_FIELD(vta_dopamine),    WARPFUSE_FIELD(ach),
    WARPFUSE_FIELD(raw_ach),           WARPFUSE_FIELD(cem_positive),    WARPFUSE_FIELD(cem_negative),
    WARPFUSE_FIELD(tonic_dopamine),    WARPFUSE_FIELD(has_reward),      WARPFUSE_FIELD(gives_up),
    WARPFUSE_FIELD(goal_maintenance),  WARPFUSE_FIELD(urgency),         WARPFUSE_FIELD(lhb_dip),
    WARPFUSE_FIELD(lhb_burst),         WARPFUSE_FIELD(lhb_dopamine),    WARPFUSE_FIELD(positive_value),
    WARPFUSE_FIELD(negative_value),    WARPFUSE_FIELD(expected_reward), WARPFUSE_FIELD(reward_error),
    WARPFUSE_FIELD(has_gated),         WARPFUSE_FIELD(drives),          WARPFUSE_FIELD(positive_outcomes),
    WARPFUSE_FIELD(negative_outcomes), WARPFUSE_FIELD(costs),           WARPFUSE_FIELD(just_gated),
    WARPFUSE_FIELD(gated_pools),       WARPFUSE_FIELD(patch_d1),        WARPFUSE_FIELD(patch_d2),
    WARPFUSE_FIELD(maintained_goals)};
#undef WARPFUSE_FIELD

/// The name of each, its first float, and how many it has.
nb::list modulator_fields() {
  nb::list fields;
  for (const auto& [name, offset_bytes, size_bytes] : kModulatorFields)
    fields.append(nb::make_tuple(name, offset_bytes / sizeof(float), size_bytes / sizeof(float)));
  return fields;
}

std::span<float> floats_of(spike::Modulators& modulators) {
  return {reinterpret_cast<float*>(&modulators), sizeof modulators / sizeof(float)};
}

std::vector<float> all_modulators(Network& network) {
  std::vector<float> values;
  for (int datum = 0; datum < network.ndata(); ++datum) {
    const std::span<const float> own = floats_of(network.modulators(datum));
    values.insert(values.end(), own.begin(), own.end());
  }
  return values;
}

nb::tuple test_results(SpikeNetwork& self, bool resets_activity) {
  const Setup setup = self.use([](spike::Trainer& trainer) { return trainer.setup(); });
  const auto raise_if_interrupted = [](int64_t /*done*/, int64_t /*trials*/) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  spike::TestResults results = without_gil([&] {
    return run_test(self.device(), setup, {resets_activity, raise_if_interrupted});
  });
  nb::list patterns;
  for (auto& [name, scores, outputs] : results.patterns) {
    patterns.append(nb::make_tuple(nb::bytes(name.data(), name.size()), named_scores(scores),
                                   to_array(std::move(outputs))));
  }
  return nb::make_tuple(named_scores(results.scores), patterns, output_layers(setup.model));
}

void bind_spike_setup(nb::module_& module) {
  const auto releases_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<Setup>(module, "SpikeSetup")
      .def(
          "__init__",
          [](Setup* self, const std::filesystem::path& source, const std::optional<std::string>& json,
             int ndata, uint64_t seed) {
            new (self) Setup{.model = json ? spike::parse_model(*json, source.string(), warn_in_python)
                                           : spike::load_model(source.string(), warn_in_python),
                             .ndata = ndata,
                             .seed = seed,
                             .warn = warn_in_python};
          },
          "source"_a, "json"_a.none(), "ndata"_a, "seed"_a, releases_gil)
      .def_rw("keeps_traces", &Setup::keeps_traces)
      .def("model_json", [](const Setup& self) { return model_json(self.model); })
      .def("layer",
           [](const Setup& self, const std::string& name) {
             const int index = self.model.layer_index(name);
             return std::pair(index, self.model.layers[index].shape);
           })
      .def("set_parameter",
           [](Setup& self, const std::string& assignment) { set_parameter(self.model, assignment); })
      .def(
          "read_weights",
          [](Setup& self, const std::filesystem::path& path) {
            self.weights = read_weights(path, self.model, self.seed);
          },
          releases_gil)
      .def(
          "read_patterns",
          [](Setup& self, const std::filesystem::path& path) {
            self.patterns = read_patterns(path, self.model);
          },
          releases_gil)
      .def("add_patterns", [](Setup& self, int layer, const FloatRows& rows) {
        spike::PatternTable& table = self.patterns ? *self.patterns : self.patterns.emplace();
        while (table.names.size() < rows.shape(0)) table.names.push_back(std::to_string(table.names.size()));
        table.columns.push_back({layer, {rows.data(), rows.data() + rows.size()}});
        // A checkpoint gives them back in this order.
        std::ranges::sort(table.columns, {}, &spike::PatternTable::Column::layer);
      });
}

}  // namespace

void bind_spike(nb::module_& module) {
  bind_spike_setup(module);
  module.def("spike_variables", [] {
    return nb::make_tuple(Network::neuron_variables(), Network::pool_variables(),
                          Network::synapse_variables(), modulator_fields());
  });

  using Self = SpikeNetwork;
  nb::class_<Self>(module, "SpikeNetwork")
      .def(nb::init<const Device&, const Setup&>(), nb::call_guard<nb::gil_scoped_release>())
      .def(
          "__init__",
          [](Self* self, const Device& device, const std::filesystem::path& checkpoint) {
            const io::Safetensors file = io::read_safetensors(checkpoint);
            try {
              new (self) Self(device, file);
            } catch (const FileError& error) {
              throw FileError("cannot load '" + checkpoint.string() + "': " + error.what());
            }
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("model_json", [](Self& self) { return model_json(self.model()); })
      .def("device", [](Self& self) { return self.device().id(); })
      .def("ndata", &Self::ndata)
      .def("layer_index", [](Self& self, const std::string& name) { return self.model().layer_index(name); })
      .def("structure",
           [](Self& self) {
             nb::list layers, paths;
             for (const spike::Layer& layer : self.model().layers)
               layers.append(nb::make_tuple(layer.name, layer.shape));
             for (const spike::Path& path : self.model().paths)
               paths.append(nb::make_tuple(path.sender, path.receiver));
             return nb::make_tuple(layers, paths);
           })
      .def("cycle",
           [](Self& self) { return self.use_network([](Network& network) { return network.cycle(); }); })
      .def("set_input",
           [](Self& self, int layer, const FloatRows& rows) {
             self.use_network([&](Network& network) {
               for (size_t datum = 0; datum < rows.shape(0); ++datum)
                 network.set_input(layer, datum, row_of(rows, datum));
             });
           })
      .def("modulators", [](Self& self) { return to_array(self.use_network(all_modulators)); })
      .def("set_modulators",
           [](Self& self, size_t first, const FloatRows& rows) {
             self.use_network([&](Network& network) {
               for (size_t datum = 0; datum < rows.shape(0); ++datum)
                 std::ranges::copy(row_of(rows, datum), &floats_of(network.modulators(datum))[first]);
             });
           })
      .def("step",
           [](Self& self, int count) { self.use_network([&](Network& network) { network.step(count); }); })
      .def("run_trial", call_network<&Network::run_trial>)
      .def("learn", call_network<&Network::learn>)
      .def("compute_changes", call_network<&Network::compute_changes>)
      .def("apply_changes", call_network<&Network::apply_changes>)
      .def("reset_activity", call_network<&Network::reset_activity>)
      .def("neuron_values", read_network<&Network::neuron_values>)
      .def("pool_values", read_network<&Network::pool_values>)
      .def("synapse_values", read_network<&Network::synapse_values>)
      .def("connections",
           [](Self& self, int path) {
             spike::PathWeights all = self.use_network(
                 [&](Network& network) { return std::move(network.weights().paths.at(path)); });
             return std::pair(to_array(std::move(all.first_synapses)), to_array(std::move(all.senders)));
           })
      .def("train_trial",
           [](Self& self) { return self.use([](spike::Trainer& trainer) { return trainer.run_trial(); }); })
      .def("epochs",
           [](Self& self, size_t first) {
             return self.use([&](spike::Trainer& trainer) {
               std::vector<std::tuple<int64_t, NamedScores, bool>> epochs;
               for (const spike::Epoch& epoch :
                    std::span(trainer.epochs()).last(trainer.epochs_done()).subspan(first))
                 epochs.emplace_back(epoch.number, named_scores(epoch.scores), epoch.is_mastered);
               return epochs;
             });
           })
      .def("test", test_results)
      .def("save",
           [](Self& self, const std::filesystem::path& path) {
             self.use([&](spike::Trainer& trainer) {
               io::write_file(path, encode_safetensors(trainer.checkpoint()));
             });
           })
      .def("save_weights", [](Self& self, const std::filesystem::path& path) {
        self.use_network([&](Network& network) { write_weights(path, network.model(), network.weights()); });
      });
}

}  // namespace warpfuse::python
