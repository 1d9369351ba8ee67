// Against what emer/axon computed, within the limits that come with its answers.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "errors.h"
#include "samples.h"
#include "spike/replay/replay.h"
#include "support/files.h"

namespace warpfuse::spike {
namespace {

using Json = nlohmann::json;
using ErrorsByName = std::map<std::string, Errors>;

/// The first row is the heading. Nothing if there is no such file.
std::vector<std::vector<std::string>> rows_of(const std::filesystem::path& path) {
  std::vector<std::vector<std::string>> rows;
  if (!std::filesystem::exists(path)) return rows;
  for (const std::string& line : split(read_unzipped(path), '\n'))
    if (!line.empty()) rows.push_back(split(line, '\t'));
  return rows;
}

/// Reads tables of values by cycle, and gives the case a probe for each trace in them.
class RecordedTraces {
 public:
  RecordedTraces(const std::filesystem::path& folder, const std::string& suffix, Case& recorded) {
    recorded.probes.clear();
    add(folder / ("neurons.tsv" + suffix), "neurons", TraceRequest::Subject::kUnit, recorded);
    add(folder / ("pools.tsv" + suffix), "pools", TraceRequest::Subject::kPool, recorded);
    add(folder / ("modulators.tsv" + suffix), "modulators", TraceRequest::Subject::kModulators, recorded);
  }

  void compare(const Case& recorded, const Replay& replayed, ErrorsByName& errors) const {
    for (size_t probe = 0; probe < traces_.size(); ++probe) {
      const std::vector<std::string>& variables = recorded.probes[probe].variables;
      const auto& [table, values] = traces_[probe];
      ASSERT_EQ(replayed.traces[probe].size(), values.size());
      for (size_t column = 0; column < variables.size(); ++column) {
        Errors& of_variable = errors[table + "." + variables[column]];
        for (size_t i = column; i < values.size(); i += variables.size())
          of_variable.add(replayed.traces[probe][i], values[i]);
      }
    }
  }

 private:
  void add(const std::filesystem::path& path, const std::string& table, TraceRequest::Subject subject,
           Case& recorded) {
    const auto rows = rows_of(path);
    if (rows.empty()) return;
    const int cycle_column = rows[0][0] == "trial" ? 1 : 0;
    const bool has_layer = subject != TraceRequest::Subject::kModulators;
    const int first_value = cycle_column + (has_layer ? 3 : 1);
    std::map<std::array<int, 3>, size_t> known;
    for (const auto& row : std::span(rows).subspan(1)) {
      const int trial = cycle_column == 0 ? 0 : std::stoi(row[0]);
      const int layer = has_layer ? recorded.model.layer_index(row[cycle_column + 1]) : 0;
      const int index = has_layer ? std::stoi(row[cycle_column + 2]) : 0;
      const auto [place, is_new] = known.try_emplace({trial, layer, index}, traces_.size());
      if (is_new) {
        recorded.probes.push_back(
            {trial, layer, index, subject, {rows[0].begin() + first_value, rows[0].end()}});
        traces_.emplace_back(table, std::vector<double>{});
      }
      for (const std::string& cell : std::span(row).subspan(first_value))
        traces_[place->second].second.push_back(std::strtod(cell.c_str(), nullptr));
    }
  }

  std::vector<std::pair<std::string, std::vector<double>>> traces_;
};

/// Requires the same layout, and files each number's error under "`section`.its key".
void compare(const Json& actual, const Json& expected, const std::string& section, const std::string& key,
             ErrorsByName& errors) {
  if (expected.is_number()) {
    errors[section + "." + key].add(actual.get<double>(), expected.get<double>());
  } else if (expected.is_string()) {
    EXPECT_EQ(actual, expected);
  } else if (expected.is_array()) {
    ASSERT_TRUE(actual.is_array() && actual.size() == expected.size()) << section << "." << key;
    for (size_t i = 0; i < expected.size(); ++i) compare(actual[i], expected[i], section, key, errors);
  } else {
    ASSERT_TRUE(actual.is_object() && actual.size() == expected.size()) << section << "." << key;
    for (const auto& [name, value] : expected.items()) compare(actual.at(name), value, section, name, errors);
  }
}

void compare_paths(const Json& actual, const Json& expected, const Weights& weights, ErrorsByName& errors) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [key, values] : expected.items()) {
    const Json& norms = expected.at(key.substr(0, key.rfind('_')) + "_norm");
    ASSERT_EQ(actual.at(key).size(), values.size());
    for (size_t path = 0; path < values.size(); ++path) {
      const double terms =
          key.ends_with("_sum") ? static_cast<double>(weights.paths[path].senders.size()) : 1;
      errors["paths." + key].add(actual[key][path], values[path],
                                 norms[path].get<double>() * std::sqrt(terms) + 1e-4);
    }
  }
}

double limit_of(const std::string& name) {
  if (name.ends_with(".Vm") || name.ends_with(".VmDend")) return 2e-2;
  if (name.ends_with(".Inet")) return 20;
  if (name == "dwt.DWt") return 1e-6;
  if (name.starts_with("synapses.") || name.starts_with("layers.")) return 5e-5;
  return 5e-4;
}

class RecordedTest : public SpikeTest {
 protected:
  void SetUp() override {
    SpikeTest::SetUp();
    const auto references = testing::reference_directory();
    if (!references || !std::filesystem::exists(*references / "spike"))
      GTEST_SKIP() << "no reference answers";
    folder_ = *references / "spike";
  }

  void expect_every_spike(const std::string& name) {
    const std::filesystem::path folder = folder_ / "cases" / name;
    Case recorded =
        read_case(folder / "case.json", [](const std::string& warning) { ADD_FAILURE() << warning; });
    const RecordedTraces traces(folder, "", recorded);
    const Replay replayed = replay(device(), recorded);
    const Json actual = Json::parse(replayed.json),
               expected = Json::parse(read_unzipped(folder / "expected.json"));

    ErrorsByName errors;
    traces.compare(recorded, replayed, errors);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t trial = 0; trial < expected.size(); ++trial) {
      ASSERT_EQ(actual[trial].size(), expected[trial].size()) << "trial " << trial;
      for (const auto& [section, values] : expected[trial].items()) {
        if (section == "spike_cycles") {
          EXPECT_EQ(Json::diff(values, actual[trial].at(section)), Json::array()) << "trial " << trial;
        } else {
          compare(actual[trial].at(section), values, section, "", errors);
        }
      }
    }
    for (const auto& [quantity, seen] : errors) {
      EXPECT_LE(seen.max(), limit_of(quantity)) << quantity;
      RecordProperty(quantity, fmt::format("{:.2g}", seen.max()));
    }
  }

  /// `mode` is "forced" or "free".
  void expect_summaries(const std::string& name, const std::string& mode) {
    const std::filesystem::path folder = folder_ / "cases" / name;
    Case recorded =
        read_case(folder / "case.json.gz", [](const std::string& warning) { ADD_FAILURE() << warning; });
    const RecordedTraces traces(folder, ".gz", recorded);
    const bool is_forced = mode == "forced";
    const Replay replayed =
        replay(device(), recorded,
               is_forced ? read_spikes(folder / "expected.json.gz", recorded) : std::vector<SpikeCycles>{});
    const Json actual = Json::parse(replayed.json),
               expected = Json::parse(read_unzipped(folder / "expected.json.gz"));
    const Json tolerances = Json::parse(read_unzipped(folder / "tolerances.json"));

    ErrorsByName errors;
    traces.compare(recorded, replayed, errors);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t trial = 0; trial < expected.size(); ++trial) {
      for (const char* section : {"globals", "layers"})
        compare(actual[trial].at(section), expected[trial][section], section, "", errors);
      compare_paths(actual[trial].at("paths"), expected[trial]["paths"], recorded.weights, errors);
      if (is_forced) errors["overridden_per_trial"].add(actual[trial].at("overridden"), 0);
      // No rounding that was tried moved a spike in the first trial.
      if (is_forced || trial == 0) {
        EXPECT_TRUE(actual[trial].at("spike_cycles") == expected[trial]["spike_cycles"]) << "trial " << trial;
      }
    }
    for (auto& [quantity, seen] : errors) {
      const Json limits = tolerances["quantities"].at(quantity).value(mode, Json::object());
      EXPECT_LE(seen.max(), limits.value("limit_max", 1e30)) << quantity;
      EXPECT_LE(seen.quantile(0.9), limits.value("limit_p90", 1e30)) << quantity;
      RecordProperty(quantity, fmt::format("{:.2g} {:.2g}", seen.max(), seen.quantile(0.9)));
    }
    if (is_forced && tolerances.contains("forced_dwt_norm_by_path_type"))
      expect_changes_by_type(recorded.model, actual, expected, tolerances["forced_dwt_norm_by_path_type"]);
  }

  static void expect_changes_by_type(const Model& model, const Json& actual, const Json& expected,
                                     const Json& limits) {
    const std::map<std::string, PathType> types = {{"VSMatrixPath", PathType::kVsMatrix},
                                                   {"VSPatchPath", PathType::kVsPatch},
                                                   {"BLAPath", PathType::kBla}};
    for (const auto& [name, limit] : limits.items()) {
      Errors errors;
      for (size_t trial = 0; trial < expected.size(); ++trial) {
        for (size_t path = 0; path < model.paths.size(); ++path) {
          const double norm = expected[trial]["paths"]["dwt_norm"][path];
          if (model.paths[path].params.type == types.at(name))
            errors.add(actual[trial]["paths"]["dwt_norm"][path], norm, norm + 1e-4);
        }
      }
      EXPECT_FALSE(errors.is_empty()) << name;
      EXPECT_LE(errors.max(), limit.at("limit_max").get<double>()) << name;
      RecordProperty(name, fmt::format("{:.2g}", errors.max()));
    }
  }

  std::filesystem::path folder_;
};
WARPFUSE_ON_EVERY_BACKEND(RecordedTest);

TEST_P(RecordedTest, ClampedNeuron) { expect_every_spike("neuron_clamped"); }
TEST_P(RecordedTest, NeuronWithConstantInput) { expect_every_spike("neuron_constant"); }
TEST_P(RecordedTest, NeuronBehindASynapse) { expect_every_spike("neuron_synapse"); }
TEST_P(RecordedTest, ThreeLayers) { expect_every_spike("three_layer_ndata1"); }
TEST_P(RecordedTest, ThreeLayersWithTwoData) { expect_every_spike("three_layer_ndata2"); }
TEST_P(RecordedTest, Pools) { expect_every_spike("pooled"); }
TEST_P(RecordedTest, LearningTiming) { expect_every_spike("learn_timing"); }
TEST_P(RecordedTest, Prediction) { expect_every_spike("deep"); }
TEST_P(RecordedTest, BasalGangliaForced) { expect_summaries("bgventral", "forced"); }
TEST_P(RecordedTest, BasalGangliaFree) { expect_summaries("bgventral", "free"); }
TEST_P(RecordedTest, ChooseForced) { expect_summaries("choose", "forced"); }
TEST_P(RecordedTest, ChooseFree) { expect_summaries("choose", "free"); }

TEST_P(RecordedTest, TrainedWeightsRecallTheirPatterns) {
  const auto patterns = rows_of(folder_ / "ra25/patterns.tsv"), recall = rows_of(folder_ / "ra25/recall.tsv");
  const int count = static_cast<int>(patterns.size()) - 1;
  ASSERT_EQ(count, 25);
  const Model model = built_in_model("ra25");
  const int output = model.layer_index("Output");
  Network network(device(), model, read_weights(folder_ / "ra25/trained.wts.gz", model), {.ndata = count});
  for (int row = 0; row < count; ++row) {
    for (const auto& [layer, column] : {std::pair(model.layer_index("Input"), 1), std::pair(output, 2)}) {
      std::vector<float> values;
      for (const char digit : patterns[row + 1][column]) values.push_back(digit == '1' ? 1 : 0);
      network.set_input(layer, row, values);
    }
  }
  network.run_trial();

  const std::vector<float> activity = network.neuron_values(output, "ActM");
  const int units = model.layers[output].units();
  int close_rows = 0;
  for (int row = 0; row < count; ++row) {
    Errors errors;
    for (int unit = 0; unit < units; ++unit)
      errors.add(activity[row * units + unit], std::stod(recall[row + 1][3 + unit]));
    EXPECT_LE(errors.max(), 0.2) << "pattern " << row;
    close_rows += errors.max() <= 1e-3 ? 1 : 0;
  }
  EXPECT_GE(close_rows, 20);
  RecordProperty("close_rows", close_rows);
}

}  // namespace
}  // namespace warpfuse::spike
