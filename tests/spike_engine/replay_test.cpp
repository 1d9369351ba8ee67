// Cases of our own: the format, and what is said of a malformed one.
#include "spike/replay/replay.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/process.h"
#include "io/gzip.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Json = nlohmann::json;

Json small_case() {
  const Json averages = Json::parse(R"({
    "ActAvg": [0.1, 0.1], "AvgPct": [1, 1], "AvgDif": [0, 0], "TrgAvg": [1, 1], "DTrgAvg": [0, 0],
    "GeBase": [0, 0], "GiBase": [0, 0], "LayerActMAvg": 0.1, "LayerActPAvg": 0.1, "LayerAvgMaxGeM": 1,
    "LayerAvgMaxGiM": 1, "LayerGiMult": 1})");
  Json recorded = Json::parse(R"({
    "network": {"layers": [{"name": "In", "type": "InputLayer", "shape": [1, 2]},
                           {"name": "Out", "type": "TargetLayer", "shape": [1, 2]}],
                "paths": [{"send": "In", "recv": "Out"}]},
    "overrides": {"Out": {"Inhib.Layer.Gi": 0.25}},
    "learn": true,
    "initial_synapses": [{"send": "In", "recv": "Out", "Wt": [0.5, 0.5, 0.5, 0.5], "SWt": [0.5, 0.5, 0.5, 0.5],
                          "LWt": [0.5, 0.5, 0.5, 0.5]}],
    "inputs": [[{"In": [1, 0], "Out": [0, 1]}], [{"In": [0, 1]}], [{}]],
    "probes": [{"trial": 1, "layer": "In", "unit": 1}]})");
  recorded["initial_layers"] = {{"In", averages}, {"Out", averages}};
  return recorded;
}

Json small_case_with_goals() {
  Json recorded = small_case();
  recorded.erase("initial_synapses");
  std::vector<float> table(32);
  for (int i = 0; i < 32; ++i) table[i] = static_cast<float>(i + 1) / 64;
  recorded["weight_tables"] = {{{"Wt", table}, {"SWt", table}, {"LWt", table}}};
  recorded["path_table"] = {0};
  recorded["weight_seed"] = 1;
  recorded["inputs"] = Json::parse(R"([
    [{"layers": {"In": [1, 0]}, "effort": 2, "ACh": 0.5}],
    [{"layers_at_150": {"In": [0, 1]}, "effort": 1, "ACh": 1, "reward": -1,
      "negative_us": {"index": 0, "size": 1}}]])");
  return recorded;
}

std::string gzipped(std::string_view text) {
  std::string bytes;
  io::Deflater().add(text, true, bytes);
  return bytes;
}

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

class ReplayTest : public ::testing::Test {
 protected:
  std::filesystem::path saved(std::string_view text, const char* name = "case.json") const {
    io::write_file(folder_ / name, text);
    return folder_ / name;
  }

  /// `patch` is one operation of a JSON Patch.
  void expect_refused(const Json& recorded, const char* patch, const char* message) const {
    const std::filesystem::path path = saved(recorded.patch(Json::array({Json::parse(patch)})).dump());
    EXPECT_THAT([&] { read_case(path); },
                ThrowsMessage<Error>(AllOf(HasSubstr("case.json"), HasSubstr(message))));
  }

  testing::TemporaryDirectory folder_;
  Device cpu_{{.device = "cpu", .threads = 1}};
};

TEST_F(ReplayTest, ListsSpikesStatesAndWeights) {
  const Case recorded = read_case(saved(small_case().dump()));
  EXPECT_EQ(recorded.model.layers[1].params.layer_inhibition.gi, 0.25F);
  const Replay replayed = replay(cpu_, recorded);
  const Json trials = Json::parse(replayed.json);
  ASSERT_EQ(trials.size(), 3);
  EXPECT_THAT(keys_of(trials[0]), ElementsAre("dwt", "end_state", "spike_cycles", "synapses", "trial"));
  EXPECT_THAT(keys_of(trials[1]), ElementsAre("end_state", "spike_cycles", "trial"));
  EXPECT_THAT(keys_of(trials[2]), ElementsAre("end_state", "layers", "spike_cycles", "synapses", "trial"));
  EXPECT_THAT(keys_of(trials[0]["end_state"][0]), ElementsAre("Out"));
  EXPECT_LT(trials[0]["dwt"][0]["DWt"][0], 0);
  EXPECT_GT(trials[0]["dwt"][0]["DWt"][2], 0);
  EXPECT_EQ(trials[0]["dwt"][0]["DWt"][3], 0);

  const std::vector<std::string> rows = split(unit_traces_tsv(recorded, replayed), '\n');
  EXPECT_THAT(rows.at(0), ::testing::StartsWith("trial\tcycle\tlayer\tunit\tSpike\tVm\t"));
  std::vector<int> traced;
  for (int cycle = 0; cycle < 200; ++cycle)
    if (split(rows.at(1 + cycle), '\t').at(4) == "1") traced.push_back(cycle);
  EXPECT_GT(traced.size(), 10);
  EXPECT_EQ(trials[1]["spike_cycles"][0]["In"][1], Json(traced));
}

TEST_F(ReplayTest, SummarisesACaseWithGoals) {
  const Case recorded = read_case(saved(small_case_with_goals().dump()));
  EXPECT_THAT(recorded.weights.paths[0].weights, ElementsAre(12 / 64.0, 27 / 64.0, 2 / 64.0, 6 / 64.0));
  const Json trials = Json::parse(replay(cpu_, recorded).json);
  EXPECT_THAT(keys_of(trials[0]), ElementsAre("globals", "layers", "paths", "spike_cycles", "trial"));
  EXPECT_EQ(trials[0]["globals"][0]["start"]["ACh"], 0.5);
  EXPECT_EQ(trials[0]["globals"][0]["end"]["UrgencyRaw"], 2);
  EXPECT_EQ(trials[1]["globals"][0]["end"]["DA"], -1);
  EXPECT_EQ(trials[1]["globals"][0]["end"]["USnegRaw"], Json({1}));
  const Json& late = trials[1]["spike_cycles"][0]["In"][1];
  EXPECT_GE(late.at(0), 150);
  EXPECT_EQ(trials[1]["layers"][0]["In"]["spikes"][1], late.size());
  EXPECT_GT(trials[0]["paths"]["wt_change_norm"][0], 0);
}

TEST_F(ReplayTest, ImposesSpikesAndCountsOverrides) {
  const Case recorded = read_case(saved(small_case().dump()));
  Json trials = Json::parse(replay(cpu_, recorded).json);
  trials[1]["spike_cycles"][0]["In"][0] = {100};
  const Replay forced = replay(cpu_, recorded, read_spikes(saved(trials.dump(), "spikes.json"), recorded));
  EXPECT_EQ(forced.overrides.at(0), 0);
  EXPECT_GT(forced.overrides.at(1), 0);
  EXPECT_EQ(Json::parse(forced.json)[1]["spike_cycles"], trials[1]["spike_cycles"]);

  trials[1]["spike_cycles"][0]["In"][0] = {200};
  const auto read = [&] { read_spikes(saved(trials.dump(), "spikes.json"), recorded); };
  EXPECT_THAT(read, ThrowsMessage<ConfigError>(HasSubstr("[1].spike_cycles[0].In[0][0] is 200")));
  trials.erase(2);
  EXPECT_THAT(read, ThrowsMessage<ConfigError>(HasSubstr("has 2 entries, but needs 3")));
}

TEST_F(ReplayTest, TheCommandWritesResultsAndTakesThemBack) {
  const cli::Shell shell;
  io::write_file(shell / "case.json", small_case().dump());
  const std::string command = "warpfuse spike replay case.json --device cpu --threads 1 ";
  ASSERT_THAT(shell.run(command + "--output free.json --traces units.tsv"), cli::succeeds());
  const Case recorded = read_case(shell / "case.json");
  const Replay replayed = replay(cpu_, recorded);
  EXPECT_EQ(shell.read("free.json"), replayed.json);
  EXPECT_EQ(shell.read("units.tsv"), unit_traces_tsv(recorded, replayed));
  EXPECT_THAT(shell.run(command + "--output forced.json --force-spikes free.json").out,
              HasSubstr("at most 0 times"));
  EXPECT_THAT(shell.run(command + "--output free.json --force-spikes free.json"),
              cli::fails(1, "also an input"));
  EXPECT_THAT(shell.run(command + "--output free.json --force-spikes case.json"),
              cli::fails(1, "must be a list"));
  EXPECT_EQ(shell.read("free.json"), replayed.json);
}

TEST_F(ReplayTest, ReadsACaseHoweverItWasSaved) {
  Json recorded = small_case();
  const std::string expected = replay(cpu_, read_case(saved(recorded.dump()))).json;
  saved(recorded["network"].dump(), "model.json");
  recorded["network"] = "model.json";
  recorded["INPUTS"] = recorded["inputs"];
  recorded.erase("inputs");
  recorded["probe"] = 1;
  io::create_folder(folder_ / "cases/one");
  const auto path =
      saved(gzipped("\xEF\xBB\xBF// A note\r\n" + recorded.dump() + "\r\n"), "cases/one/case.json.gz");
  std::vector<std::string> warnings;
  EXPECT_EQ(replay(cpu_, read_case(path, [&](const std::string& text) { warnings.push_back(text); })).json,
            expected);
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("probe is unknown and has no effect; the nearest known key is probes")));
}

TEST_F(ReplayTest, NamesWhatIsWrongWithACase) {
  const Json plain = small_case(), goals = small_case_with_goals();
  expect_refused(plain, R"({"op": "remove", "path": "/network"})", "lacks 'network'");
  expect_refused(plain, R"({"op": "add", "path": "/network", "value": "absent.json"})", "absent.json");
  expect_refused(plain, R"({"op": "add", "path": "/network/paths/0/pattern", "value": "UniformRand"})",
                 "InToOut");
  expect_refused(plain, R"({"op": "add", "path": "/overrides/Out/Inhib.Gi", "value": 1})", "Inhib.Gi");
  expect_refused(plain, R"({"op": "add", "path": "/learn", "value": "yes"})", "true or false");
  expect_refused(plain, R"({"op": "remove", "path": "/initial_layers/Out"})", "initial_layers lacks 'Out'");
  expect_refused(plain, R"({"op": "remove", "path": "/initial_synapses/0/Wt/0"})",
                 "Wt has 3 entries, but needs 4");
  expect_refused(plain, R"({"op": "replace", "path": "/initial_synapses/0/Wt/0", "value": -1})",
                 "'In' to 'Out'");
  expect_refused(plain, R"({"op": "add", "path": "/initial_synapses/0/send", "value": "Out"})",
                 "has In there");
  expect_refused(plain, R"({"op": "add", "path": "/inputs", "value": []})", "at least one trial");
  expect_refused(plain, R"({"op": "add", "path": "/inputs/1/-", "value": {}})", "inputs[1] has 2 entries");
  expect_refused(plain, R"({"op": "add", "path": "/inputs/1/0/Inn", "value": [1, 1]})", "Inn");
  expect_refused(plain, R"({"op": "add", "path": "/inputs/1/0/In/-", "value": 1})", "each unit of In");
  expect_refused(plain, R"({"op": "replace", "path": "/inputs/1/0/In/1", "value": 1e39})",
                 "inputs[1][0].In[1]");
  expect_refused(plain, R"({"op": "add", "path": "/probes/0/unit", "value": 2})", "from 0 to 1");
  expect_refused(goals, R"({"op": "replace", "path": "/path_table/0", "value": 1})", "path_table[0] is 1");
  expect_refused(goals, R"({"op": "add", "path": "/inputs/1/0/negative_us/index", "value": 1})",
                 "index is 1");
  expect_refused(goals, R"({"op": "add", "path": "/inputs/0/0/drives", "value": [1, 1]})",
                 "works out its own");
  expect_refused(goals, R"({"op": "add", "path": "/inputs/0/0/unclamp_VL", "value": true})", "VL");
  EXPECT_THAT([&] { read_case(saved("[1]")); }, ThrowsMessage<ConfigError>(HasSubstr("an object")));
  EXPECT_THAT([&] { read_case(saved("{")); }, ThrowsMessage<ConfigError>(HasSubstr("not valid JSON")));
  EXPECT_THROW(read_case(saved(gzipped(plain.dump()).substr(0, 100))), FileError);
  EXPECT_THROW(read_case(folder_ / "absent.json"), FileError);
}

}  // namespace
}  // namespace warpfuse::spike
