#include "spike/replay/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

namespace warpfuse::spike {
namespace {

/// Its numbers are floats, so that each is written with no more digits than it has.
using Result = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t, float>;

constexpr std::array kConductances = {"Ge", "Gi", "Gk"};

double total_of(std::span<const float> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// One datum's part of values that are listed for all of them.
std::span<const float> part_of(const std::vector<float>& values, const Network& network, int datum) {
  const size_t size = values.size() / network.ndata();
  return std::span(values).subspan(datum * size, size);
}

std::vector<float> copy_of(std::span<const float> values) { return {values.begin(), values.end()}; }

bool can_gate(const Layer& layer) {
  return layer.params.type == LayerType::kVsMatrix || layer.params.type == LayerType::kBgThal;
}

/// For each datum: 1 less the correlation of the two phases' activities.
std::vector<float> phase_differences(Network& network, int layer) {
  const std::vector<float> minus = network.neuron_values(layer, "ActM");
  const std::vector<float> plus = network.neuron_values(layer, "ActP");
  const std::vector<float> minus_means = network.pool_values(layer, "ActAvgMinus");
  const std::vector<float> plus_means = network.pool_values(layer, "ActAvgPlus");
  std::vector<float> differences;
  for (int datum = 0; datum < network.ndata(); ++datum) {
    double product = 0, minus_squares = 0, plus_squares = 0;
    for (int unit = 0; unit < network.model().layers[layer].units(); ++unit) {
      const double m = part_of(minus, network, datum)[unit] - part_of(minus_means, network, datum)[0];
      const double p = part_of(plus, network, datum)[unit] - part_of(plus_means, network, datum)[0];
      product += m * p;
      minus_squares += m * m;
      plus_squares += p * p;
    }
    const double norms = std::sqrt(minus_squares * plus_squares);
    differences.push_back(static_cast<float>(1 - (norms == 0 ? 0 : product / norms)));
  }
  return differences;
}

Result slow_averages(const LayerWeights& layer) {
  return {{"ActAvg", layer.mean_activity},
          {"AvgDif", layer.share_error},
          {"AvgPct", layer.activity_share},
          {"DTrgAvg", layer.target_change},
          {"GeBase", layer.ge_base},
          {"GiBase", layer.gi_base},
          {"TrgAvg", layer.target_share},
          {"LayerActMAvg", layer.mean_minus_activity},
          {"LayerActPAvg", layer.mean_plus_activity},
          {"LayerAvgMaxGeM", layer.mean_max_ge},
          {"LayerAvgMaxGiM", layer.mean_max_gi},
          {"LayerGiMult", layer.gi_factor}};
}

/// Appends the sum and the norm of one pathway's values, less any `origin`, to two lists of `paths`.
void summarise(Result& paths, const std::string& name, std::span<const float> values,
               std::span<const float> origin = {}) {
  double sum = 0, squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = origin.empty() ? values[i] : values[i] - origin[i];
    sum += value;
    squares += value * value;
  }
  paths[name + "_sum"].push_back(sum);
  paths[name + "_norm"].push_back(std::sqrt(squares));
}

class Player {
 public:
  Player(const Device& device, const Case& recorded)
      : case_(recorded),
        model_(recorded.model),
        network_(device, model_, recorded.weights, {.keeps_traces = recorded.has_goals}),
        rubicon_params_(model_),
        agents_(network_.ndata(), Rubicon(rubicon_params_)) {}

  Replay play(std::span<const SpikeCycles> forced) {
    replay_.traces.resize(case_.probes.size());
    Result results = Result::array();
    for (trial_ = 0; trial_ < std::ssize(case_.inputs); ++trial_) {
      result_ = {{"trial", trial_}};
      if (!forced.empty()) impose(forced[trial_]);
      run_trial();
      if (!forced.empty()) count_overrides();
      if (case_.has_goals) {
        summarise_layers();
        if (case_.learns) learn_and_summarise();
      } else {
        note_end_state();
        if (case_.learns) learn_and_list();
      }
      results.push_back(std::move(result_));
    }
    replay_.json = results.dump() + '\n';
    return std::move(replay_);
  }

 private:
  int layers() const { return static_cast<int>(model_.layers.size()); }
  int paths() const { return static_cast<int>(model_.paths.size()); }
  int ndata() const { return network_.ndata(); }
  bool is_first() const { return trial_ == 0; }
  bool is_last() const { return trial_ + 1 == std::ssize(case_.inputs); }
  const RecordedInput& input(int datum) const { return case_.inputs[trial_][datum]; }
  Result& entry(const char* key, int datum, int layer) {
    return result_[key][datum][model_.layers[layer].name];
  }

  // Running

  void impose(const SpikeCycles& spikes) {
    for (int datum = 0; datum < ndata(); ++datum)
      for (int layer = 0; layer < layers(); ++layer)
        network_.force_spikes(layer, datum, spikes[datum][layer]);
  }

  void run_trial() {
    spikes_.assign(ndata(), {});
    for (auto& of_datum : spikes_)
      for (const Layer& layer : model_.layers) of_datum.emplace_back(layer.units());
    conductance_totals_.assign(static_cast<size_t>(layers()) * ndata(), {});

    for (int datum = 0; datum < ndata(); ++datum) show(datum, input(datum).at_start);
    if (case_.has_goals) step_agents();
    note_globals("start");
    network_.start_trial();
    watch_cycles(model_.schedule.minus_cycles);
    network_.end_minus_phase();
    note_gating("gated_minus");
    for (int datum = 0; datum < ndata(); ++datum) {
      show(datum, input(datum).between_phases);
      if (input(datum).unclamped_layer != kNoLayer) network_.unclamp(input(datum).unclamped_layer, datum);
    }
    network_.start_plus_phase();
    watch_cycles(model_.schedule.plus_cycles);
    network_.end_plus_phase();
    note_gating("gated_plus");
    note_globals("end");

    for (int datum = 0; datum < ndata(); ++datum)
      for (int layer = 0; layer < layers(); ++layer)
        entry("spike_cycles", datum, layer) = spikes_[datum][layer];
  }

  void show(int datum, const std::vector<Stimulus>& stimuli) {
    for (const Stimulus& stimulus : stimuli) network_.set_input(stimulus.layer, datum, stimulus.values);
  }

  void step_agents() {
    std::vector<Outlook> outlooks;
    for (int datum = 0; datum < ndata(); ++datum) {
      const RecordedInput& given = input(datum);
      if (given.drives.empty()) {
        agents_[datum].step(network_.modulators(datum),
                            Lesson{given.effort, given.ach, given.reward, given.outcome});
        continue;
      }
      if (outlooks.empty()) outlooks = read_outlooks(network_);
      agents_[datum].step(network_.modulators(datum), Experience{outlooks[datum], given.distance,
                                                                 given.effort, given.outcome, given.drives});
    }
  }

  // Watching

  void watch_cycles(int count) {
    for (int i = 0; i < count; ++i) {
      const int cycle = network_.cycle();
      network_.run_cycles(1);
      for (int layer = 0; layer < layers(); ++layer) {
        note_spikes(layer, cycle);
        if (case_.has_goals) add_conductances(layer);
      }
      for (size_t probe = 0; probe < case_.probes.size(); ++probe) {
        if (case_.probes[probe].trial != trial_) continue;
        for (const std::string& variable : case_.probes[probe].variables)
          replay_.traces[probe].push_back(probed_value(case_.probes[probe], variable));
      }
    }
  }

  void note_spikes(int layer, int cycle) {
    const std::vector<float> spiked = network_.neuron_values(layer, "Spike");
    const size_t units = model_.layers[layer].units();
    for (size_t i = 0; i < spiked.size(); ++i) {
      if (spiked[i] == 0) continue;
      spikes_[i / units][layer][i % units].push_back(cycle);
      ++replay_.spikes;
    }
  }

  void add_conductances(int layer) {
    for (size_t kind = 0; kind < kConductances.size(); ++kind) {
      const std::vector<float> values = network_.neuron_values(layer, kConductances[kind]);
      for (int datum = 0; datum < ndata(); ++datum)
        conductance_totals_[layer * ndata() + datum][kind] += total_of(part_of(values, network_, datum));
    }
  }

  float probed_value(const TraceRequest& probe, const std::string& variable) {
    if (probe.subject == TraceRequest::Subject::kUnit)
      return network_.neuron_values(probe.layer, variable).at(probe.index);
    if (probe.subject == TraceRequest::Subject::kPool)
      return network_.pool_values(probe.layer, variable).at(probe.index);
    const std::vector<Global> globals = agents_[0].globals(network_.modulators(0));
    const auto global = std::ranges::find(globals, variable, &Global::name);
    if (global == globals.end())
      throw ConfigError(fmt::format("replay: no modulator is named '{}'", variable));
    return global->values.at(probe.index);
  }

  void count_overrides() {
    double total = 0;
    for (int layer = 0; layer < layers(); ++layer)
      total += total_of(network_.neuron_values(layer, "SpikeOverrides"));
    result_["overridden"] = replay_.overrides.emplace_back(std::llround(total));
  }

  // Results unit by unit

  void note_end_state() {
    result_["end_state"] = std::vector<Result>(ndata(), Result::object());
    for (int layer = 0; layer < layers(); ++layer) {
      if (model_.layers[layer].params.type == LayerType::kInput) continue;
      list_units(layer, "ActM");
      if (is_first())
        for (const char* variable : {"ActP", "CaD", "CaDiff", "CaP", "RLRate", "Vm"})
          list_units(layer, variable);
      const std::vector<float> differences = phase_differences(network_, layer);
      for (int datum = 0; datum < ndata(); ++datum)
        entry("end_state", datum, layer)["PhaseDiff"] = differences[datum];
    }
  }

  void list_units(int layer, const char* variable) {
    const std::vector<float> values = network_.neuron_values(layer, variable);
    for (int datum = 0; datum < ndata(); ++datum)
      entry("end_state", datum, layer)[variable] = copy_of(part_of(values, network_, datum));
  }

  Result listed_synapses(std::initializer_list<const char*> variables) {
    Result list = Result::array();
    for (int path = 0; path < paths(); ++path) {
      list[path] = {{"send", model_.layers[model_.paths[path].sender].name},
                    {"recv", model_.layers[model_.paths[path].receiver].name}};
      for (const char* variable : variables) list[path][variable] = network_.synapse_values(path, variable);
    }
    return list;
  }

  void learn_and_list() {
    if (is_first()) {
      network_.compute_changes();
      result_["dwt"] = listed_synapses({"DWt"});
      network_.apply_changes();
      result_["synapses"] = listed_synapses({"Wt"});
    } else {
      network_.learn();
    }
    if (!is_last()) return;
    result_["synapses"] = listed_synapses({"LWt", "SWt", "Wt"});
    const Weights weights = network_.weights();
    for (int layer = 0; layer < layers(); ++layer)
      result_["layers"][model_.layers[layer].name] = slow_averages(weights.layers[layer]);
  }

  // Summaries

  void note_globals(const char* moment) {
    if (!case_.has_goals) return;
    for (int datum = 0; datum < ndata(); ++datum) {
      Result& globals = result_["globals"][datum][moment];
      for (const Global& global : agents_[datum].globals(network_.modulators(datum)))
        globals[std::string(global.name)] = global.is_list ? Result(global.values) : Result(global.values[0]);
    }
  }

  void note_gating(const char* key) {
    if (!case_.has_goals) return;
    for (int layer = 0; layer < layers(); ++layer) {
      if (!can_gate(model_.layers[layer])) continue;
      const std::vector<float> gated = network_.pool_values(layer, "Gated");
      for (int datum = 0; datum < ndata(); ++datum)
        for (const float flag : part_of(gated, network_, datum))
          entry("layers", datum, layer)[key].push_back(static_cast<int>(flag));
    }
  }

  void summarise_layers() {
    for (int layer = 0; layer < layers(); ++layer) {
      const double units = model_.layers[layer].units();
      for (const char* variable :
           {"Act", "CaD", "CaP", "CaPMax", "CtxtGe", "LearnCaD", "LearnCaP", "RLRate"}) {
        const std::vector<float> values = network_.neuron_values(layer, variable);
        for (int datum = 0; datum < ndata(); ++datum)
          entry("layers", datum, layer)[variable] = total_of(part_of(values, network_, datum)) / units;
      }
      for (int datum = 0; datum < ndata(); ++datum) {
        Result& summary = entry("layers", datum, layer);
        for (size_t kind = 0; kind < kConductances.size(); ++kind) {
          summary[kConductances[kind]] =
              conductance_totals_[layer * ndata() + datum][kind] / units / model_.schedule.trial_cycles();
        }
        std::array<int, 2> by_phase = {};
        for (const std::vector<int>& cycles : spikes_[datum][layer])
          for (const int cycle : cycles) ++by_phase[cycle < model_.schedule.minus_cycles ? 0 : 1];
        summary["spikes"] = by_phase;
      }
    }
  }

  void learn_and_summarise() {
    Result& summaries = result_["paths"];
    network_.compute_changes();
    for (int path = 0; path < paths(); ++path) {
      summarise(summaries, "dwt", network_.synapse_values(path, "DWt"));
      summarise(summaries, "trace", network_.synapse_values(path, "Tr"));
    }
    network_.apply_changes();
    if (!is_first() && !is_last()) return;
    for (int path = 0; path < paths(); ++path) {
      const PathWeights& initial = case_.weights.paths[path];
      summarise(summaries, "wt_change", network_.synapse_values(path, "Wt"), initial.weights);
      summarise(summaries, "swt_change", network_.synapse_values(path, "SWt"), initial.slow_weights);
    }
  }

  const Case& case_;
  const Model& model_;
  Network network_;
  RubiconParams rubicon_params_;
  std::vector<Rubicon> agents_;
  Replay replay_;

  // Of the present trial
  int trial_ = 0;
  Result result_;
  SpikeCycles spikes_;
  /// [layer][datum], over units and cycles.
  std::vector<std::array<double, kConductances.size()>> conductance_totals_;
};

}  // namespace

Replay replay(const Device& device, const Case& recorded, std::span<const SpikeCycles> forced) {
  if (!forced.empty() && forced.size() != recorded.inputs.size()) {
    throw ShapeError(fmt::format("replay: there are spikes for {} trials, but the case has {}", forced.size(),
                                 recorded.inputs.size()));
  }
  return Player(device, recorded).play(forced);
}

std::string unit_traces_tsv(const Case& recorded, const Replay& replayed) {
  std::string text;
  for (size_t i = 0; i < recorded.probes.size(); ++i) {
    const TraceRequest& probe = recorded.probes[i];
    if (probe.subject != TraceRequest::Subject::kUnit) continue;
    if (text.empty()) text = fmt::format("trial\tcycle\tlayer\tunit\t{}\n", fmt::join(probe.variables, "\t"));
    const size_t columns = probe.variables.size();
    for (int cycle = 0; cycle < recorded.model.schedule.trial_cycles(); ++cycle) {
      text += fmt::format("{}\t{}\t{}\t{}\t{}\n", probe.trial, cycle, recorded.model.layers[probe.layer].name,
                          probe.index,
                          fmt::join(std::span(replayed.traces[i]).subspan(cycle * columns, columns), "\t"));
    }
  }
  return text;
}

}  // namespace warpfuse::spike
