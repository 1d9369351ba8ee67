#include "spike/replay/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "io/gzip.h"
#include "spike/model/names.h"
#include "spike/replay/case_value.h"

namespace warpfuse::spike {
namespace {

using Json = nlohmann::json;

constexpr int kTableBits = 5;

std::string unit_of(const Layer& layer) { return "unit of " + layer.name; }

Json read_json(const std::filesystem::path& path) { return parse_json(read_unzipped(path), path.string()); }

// The model

/// Cases often share a folder of models, beside theirs or above it.
std::filesystem::path find_network(const CaseValue& name, const std::filesystem::path& case_path) {
  std::filesystem::path folder = case_path.parent_path();
  for (int level = 0; level < 3; ++level, folder /= "..") {
    std::error_code unreadable;
    if (std::filesystem::exists(folder / name.text(), unreadable)) return folder / name.text();
  }
  name.refuse("which is neither in the case's folder nor in the two above it");
}

Model read_model(const CaseValue& root, const std::filesystem::path& path, const WarningHandler& warn) {
  const CaseValue network = root["network"];
  Model model = network.json().is_string() ? load_model(find_network(network, path).string(), warn)
                                           : parse_model(network.json().dump(), path.string(), warn);
  for (const Path& pathway : model.paths) {
    if (pathway.pattern.kind != ConnectionPattern::Kind::kUniformRandom) continue;
    throw ConfigError(
        fmt::format(R"({}: the pathway {} is drawn at random, so a case must list its "senders")",
                    path.string(), model.path_name(pathway)));
  }
  if (const std::optional<CaseValue> overrides = root.find("overrides")) {
    for (const auto& target : overrides->members()) {
      for (const auto& setting : target.second.members()) {
        setting.second.blame(
            [&] { set_parameter(model, target.first, setting.first, setting.second.json().dump()); });
      }
    }
  }
  return model;
}

// Weights

LayerWeights read_averages(const CaseValue& field, const Layer& layer) {
  const auto of_units = [&](const char* key) { return field[key].numbers(layer.units(), unit_of(layer)); };
  return {.mean_activity = of_units("ActAvg"),
          .activity_share = of_units("AvgPct"),
          .target_share = of_units("TrgAvg"),
          .target_change = of_units("DTrgAvg"),
          .share_error = of_units("AvgDif"),
          .ge_base = of_units("GeBase"),
          .gi_base = of_units("GiBase"),
          .mean_minus_activity = field["LayerActMAvg"].number(),
          .mean_plus_activity = field["LayerActPAvg"].number(),
          .mean_max_ge = field["LayerAvgMaxGeM"].number(),
          .mean_max_gi = field["LayerAvgMaxGiM"].number(),
          .gi_factor = field["LayerGiMult"].number()};
}

void read_strengths(const CaseValue& field, size_t count, std::string_view each, PathWeights& path) {
  path.weights = field["Wt"].numbers(count, each);
  path.slow_weights = field["SWt"].numbers(count, each);
  path.linear_weights = field["LWt"].numbers(count, each);
}

void read_synapses(const CaseValue& list, const Model& model, Weights& weights) {
  const std::vector<CaseValue> fields = list.items(model.paths.size(), "pathway");
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const auto& [key, layer] :
         {std::pair("send", model.paths[i].sender), {"recv", model.paths[i].receiver}}) {
      if (!equal_in_any_case(fields[i][key].text(), model.layers[layer].name))
        fields[i][key].refuse(
            fmt::format("but the network's pathway {} has {} there", i, model.layers[layer].name));
    }
    read_strengths(fields[i], weights.paths[i].senders.size(), "synapse", weights.paths[i]);
  }
}

/// Each synapse takes the entry of its pathway's table that a hash of its number picks.
void look_up_synapses(const CaseValue& root, Weights& weights) {
  std::vector<PathWeights> tables;
  for (const CaseValue& table : root["weight_tables"].items())
    read_strengths(table, 1 << kTableBits, "value of the hash", tables.emplace_back());
  const std::vector<CaseValue> choices = root["path_table"].items(weights.paths.size(), "pathway");
  auto number = static_cast<uint32_t>(root["weight_seed"].whole(0, UINT32_MAX));
  for (size_t index = 0; index < choices.size(); ++index) {
    const PathWeights& table = tables[choices[index].index(tables.size())];
    PathWeights& path = weights.paths[index];
    for (size_t i = 0; i < path.senders.size(); ++i) {
      const uint32_t mixed = number++ * 2654435761U;
      const uint32_t entry = (mixed ^ (mixed >> 15)) * 2246822519U >> (32 - kTableBits);
      path.weights[i] = table.weights[entry];
      path.slow_weights[i] = table.slow_weights[entry];
      path.linear_weights[i] = table.linear_weights[entry];
    }
  }
}

Weights read_initial_weights(const CaseValue& root, const Model& model) {
  Weights weights = initial_weights(model, 0);
  const CaseValue layers = root["initial_layers"];
  for (size_t i = 0; i < model.layers.size(); ++i)
    weights.layers[i] = read_averages(layers.of(model.layers[i]), model.layers[i]);
  if (root.find("weight_tables")) {
    look_up_synapses(root, weights);
  } else if (!model.paths.empty()) {
    read_synapses(root["initial_synapses"], model, weights);
  }
  root.blame([&] { check(model, weights); });
  return weights;
}

// Inputs

std::vector<Stimulus> read_stimuli(const CaseValue& layers, const Model& model) {
  std::vector<Stimulus> stimuli;
  for (const auto& entry : layers.members()) {
    const int index = layers.blame([&] { return model.layer_index(entry.first); });
    const Layer& layer = model.layers[index];
    using enum LayerType;
    if (layer.params.type != kInput && layer.params.type != kTarget && layer.params.type != kCompare)
      entry.second.refuse("but only Input, Target and Compare layers take values");
    stimuli.push_back({index, entry.second.numbers(layer.units(), unit_of(layer))});
  }
  return stimuli;
}

RecordedInput read_step(const CaseValue& field, const Model& model, const RubiconParams& rubicon,
                        const WarningHandler& warn) {
  field.warn_of_others({"layers", "layers_at_150", "unclamp_VL", "effort", "positive_us", "negative_us",
                        "drives", "distance", "ACh", "reward", "action"},
                       warn);
  RecordedInput input;
  if (const auto layers = field.find("layers")) input.at_start = read_stimuli(*layers, model);
  if (const auto layers = field.find("layers_at_150")) input.between_phases = read_stimuli(*layers, model);
  if (const auto unclamps = field.find("unclamp_VL"); unclamps && unclamps->flag())
    input.unclamped_layer = unclamps->blame([&] { return model.layer_index("VL"); });
  input.effort = field["effort"].number();
  if (const auto us = field.find("positive_us"))
    input.outcome = {Valence::kPositive, (*us)["index"].index(rubicon.positive_outcomes - 1),
                     (*us)["size"].number()};
  if (const auto us = field.find("negative_us")) {
    if (input.outcome) us->refuse("but a step can have only one outcome, and this also has a positive_us");
    input.outcome = {Valence::kNegative, (*us)["index"].index(rubicon.negative_outcomes),
                     (*us)["size"].number()};
  }
  if (const auto drives = field.find("drives")) {
    for (const char* key : {"ACh", "reward"})
      if (const auto dictated = field.find(key))
        dictated->refuse("but an agent with drives works out its own");
    input.drives = drives->numbers(rubicon.positive_outcomes, "positive outcome, curiosity first");
    input.distance = field["distance"].number();
  } else {
    input.ach = field["ACh"].number();
    if (const auto reward = field.find("reward")) input.reward = reward->number();
  }
  return input;
}

TraceRequest read_probe(const CaseValue& field, const Case& recorded) {
  const std::string name = field["layer"].text();
  const int layer = field.blame([&] { return recorded.model.layer_index(name); });
  TraceRequest probe = {field["trial"].index(recorded.inputs.size()), layer,
                        field["unit"].index(recorded.model.layers[layer].units())};
  probe.variables = {"Spike", "Vm",    "VmDend", "Ge",    "Gi",         "Gk",      "GeRaw",
                     "GeSyn", "GiSyn", "GeExt",  "Gnmda", "GnmdaMaint", "GModSyn", "CtxtGe",
                     "Gsk",   "Act",   "CaP",    "CaD",   "RLRate"};
  return probe;
}

}  // namespace

std::string read_unzipped(const std::filesystem::path& path) {
  try {
    io::InflatingBuffer buffer(path, kMaxCaseBytes);
    return {std::istreambuf_iterator(&buffer), {}};
  } catch (const FileError& error) {
    throw FileError(fmt::format("cannot read '{}': {}", path.string(), error.what()));
  }
}

Case read_case(const std::filesystem::path& path, const WarningHandler& warn) {
  const Json document = read_json(path);
  const CaseValue root(document, path.string());
  Case recorded;
  recorded.model = read_model(root, path, warn);
  root.warn_of_others({"network", "overrides", "learn", "inputs", "initial_layers", "initial_synapses",
                       "weight_tables", "path_table", "weight_seed", "probes"},
                      warn);
  const Model& model = recorded.model;
  recorded.weights = read_initial_weights(root, model);
  recorded.learns = root["learn"].flag();
  recorded.has_goals = root.find("weight_tables").has_value();

  const RubiconParams rubicon(model);
  for (const CaseValue& trial : root["inputs"].items()) {
    std::vector<RecordedInput>& inputs = recorded.inputs.emplace_back();
    for (const CaseValue& input : trial.items(model.schedule.ndata, "datum (NData)")) {
      inputs.push_back(recorded.has_goals ? read_step(input, model, rubicon, warn)
                                          : RecordedInput{read_stimuli(input, model)});
    }
  }
  if (recorded.inputs.empty()) root["inputs"].refuse("but needs at least one trial");
  if (const auto probes = root.find("probes"))
    for (const CaseValue& probe : probes->items()) recorded.probes.push_back(read_probe(probe, recorded));
  return recorded;
}

std::vector<SpikeCycles> read_spikes(const std::filesystem::path& path, const Case& recorded) {
  const Json document = read_json(path);
  const Model& model = recorded.model;
  std::vector<SpikeCycles> trials;
  for (const CaseValue& trial :
       CaseValue(document, path.string()).items(recorded.inputs.size(), "trial of the case")) {
    SpikeCycles& spikes = trials.emplace_back();
    for (const CaseValue& datum : trial["spike_cycles"].items(model.schedule.ndata, "datum (NData)")) {
      auto& layers = spikes.emplace_back();
      for (const Layer& layer : model.layers) {
        auto& units = layers.emplace_back();
        for (const CaseValue& unit : datum.of(layer).items(layer.units(), unit_of(layer))) {
          std::vector<int>& cycles = units.emplace_back();
          for (const CaseValue& cycle : unit.items())
            cycles.push_back(cycle.index(model.schedule.trial_cycles()));
        }
      }
    }
  }
  return trials;
}

}  // namespace warpfuse::spike
