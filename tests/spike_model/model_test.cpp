#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <set>

#include "samples.h"
#include "spike/model/built_in.h"
#include "spike/model/connections.h"
#include "spike/model/defaults.h"
#include "spike/model/names.h"
#include "spike/model/parameters.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string text_in(const std::filesystem::path& path) { return io::read_file(path, 1 << 24); }

std::vector<std::string> warnings_of(std::string_view json) {
  std::vector<std::string> warnings;
  parse_model(json, "net.json", [&](const std::string& warning) { warnings.push_back(warning); });
  return warnings;
}

template <class Entry>
void expect_same_params(std::span<const Parameter> parameters, const std::vector<Entry>& actual,
                        const std::vector<Entry>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_EQ(actual[i].params.type, expected[i].params.type) << i;
    for (const Parameter& parameter : parameters)
      EXPECT_EQ(parameter.get(&actual[i].params), parameter.get(&expected[i].params))
          << parameter.key << " of " << i;
  }
}

void expect_same_network(const Model& actual, const Model& expected) {
  ASSERT_NO_FATAL_FAILURE(expect_same_params(layer_parameters(), actual.layers, expected.layers));
  ASSERT_NO_FATAL_FAILURE(expect_same_params(path_parameters(), actual.paths, expected.paths));
  for (const Parameter& parameter : schedule_parameters())
    EXPECT_EQ(parameter.get(&actual.schedule), parameter.get(&expected.schedule)) << parameter.key;
  EXPECT_EQ(actual.task, expected.task);
  for (size_t i = 0; i < actual.layers.size(); ++i) {
    EXPECT_EQ(actual.layers[i].name, expected.layers[i].name);
    EXPECT_EQ(actual.layers[i].shape, expected.layers[i].shape);
  }
  for (size_t i = 0; i < actual.paths.size(); ++i) {
    EXPECT_EQ(actual.path_name(actual.paths[i]), expected.path_name(expected.paths[i]));
    EXPECT_TRUE(actual.paths[i].pattern == expected.paths[i].pattern ||
                connect(actual, actual.paths[i]) == connect(expected, expected.paths[i]))
        << i;
  }
}

TEST(SpikeKeys, CoverEveryMemberOnce) {
  const auto expect_covers = [](std::span<const Parameter> parameters, size_t bytes) {
    std::set<size_t> offsets;
    for (const Parameter& parameter : parameters) {
      offsets.insert(parameter.offset_bytes);
      EXPECT_EQ(find_parameter(parameters, parameter.key), &parameter);
      EXPECT_FALSE(is_unused_key(parameter.key)) << parameter.key;
    }
    EXPECT_EQ(offsets.size(), parameters.size());
    EXPECT_EQ(offsets.size() * sizeof(float), bytes);
  };
  expect_covers(layer_parameters(), sizeof(LayerParams) - sizeof(LayerType));
  expect_covers(path_parameters(), sizeof(PathParams) - sizeof(PathType));
  expect_covers(schedule_parameters(), sizeof(Schedule));
}

TEST(SpikeGuide, ExampleLoadsAndEveryKeyIsListed) {
  const std::string guide = text_in("docs/spike-models.md");
  const size_t begin = guide.find('\n', guide.find("```json"));
  const Model model = quietly_parsed(guide.substr(begin, guide.find("```", begin) - begin));
  EXPECT_EQ(count_neurons(model), 150);
  EXPECT_EQ(model.paths[1].params.relative_strength, 0.2F);

  for (const auto table : {layer_parameters(), path_parameters(), schedule_parameters()}) {
    for (const Parameter& parameter : table) {
      const std::string last_part = parameter.key.substr(parameter.key.rfind('.') + 1);
      if (parameter.kind != Parameter::Kind::kLayer) {
        EXPECT_NE(guide.find(last_part + "`"), std::string::npos) << parameter.key;
      }
    }
  }
}

TEST(SpikeModelFile, StylesComeAfterTypeDefaultsAndBeforeOwnValues) {
  const Model model = quietly_parsed(two_layers(
      R"(, "type": "CT", "class": "Deep", "params": {"Acts.Sahp.Gk": 0.3})", R"(, "type": "CTCtxt")",
      R"(, "styles": [{"select": "*", "params": {"Acts.Sahp.Gk": 0.1, "Acts.Mahp.Gk": 0.1, "Learn.Timing.On": true}},
                      {"select": ".Deep", "params": {"Acts.Mahp.Gk": 0.2, "Inhib.Layer.Gi": 3}},
                      {"select": "AToB", "params": {"Com.Delay": 5}}])"));
  const LayerParams& a = model.layers[0].params;
  const LayerParams& b = model.layers[1].params;
  EXPECT_THAT((std::array{a.clamp.ge, a.slow_ahp.gk, a.medium_ahp.gk}), ElementsAre(1.5F, 0.1F, 0.1F));
  EXPECT_THAT((std::array{b.pool_inhibition.gi, b.layer_inhibition.gi, b.medium_ahp.gk, b.slow_ahp.gk}),
              ElementsAre(2.2F, 3, 0.2F, 0.3F));
  EXPECT_TRUE(a.timing.is_on);
  EXPECT_FALSE(b.timing.is_on);
  EXPECT_EQ(model.paths[0].params.inlet, Inlet::kContext);
  EXPECT_EQ(model.paths[0].params.delay, 5);
}

TEST(SpikeModelFile, ParamsThatStateTheTypeAreComplete) {
  const LayerParams p = quietly_parsed(two_layers(R"(, "params": {"Type": "CTLayer"})")).layers[1].params;
  EXPECT_EQ(p.type, LayerType::kCt);
  EXPECT_EQ(p.layer_inhibition.gi, 1);
  const Model model = quietly_parsed(R"({"layers": [{"name": "A", "shape": [2, 2]},
      {"name": "P", "shape": [2, 2], "params": {"Type": "PulvinarLayer"}}], "paths": null})");
  EXPECT_EQ(model.layers[1].params.pulvinar.driver, 0);
}

TEST(SpikeModelFile, ReadsTextAsPeopleSaveIt) {
  expect_same_network(quietly_parsed("\xef\xbb\xbf// Mine\r\n"
                                     R"({"LAYERS": [{"Name": "A", "type": "inputlayer", "shape": [2.0, 3]},
      /* hidden */ {"name": "B", "shape": [4, 5], "class": null, "params": {"inhib.layer.GI": 11e-1}}],
      "paths": [{"send": ["a"], "recv": "b", "pattern": "FULL"}], "task": "Patterns"})"),
                      quietly_parsed(two_layers(R"(, "params": {"Inhib.Layer.Gi": 1.1})")));
}

TEST(SpikeModelFile, ScalesShareOutEachInlet) {
  const Model model = quietly_parsed(
      R"({"layers": [{"name": "A", "shape": [2, 2, 10, 10]}, {"name": "B", "shape": [2, 2, 1, 1]}],
      "paths": [{"send": "A", "recv": "B", "params": {"PathScale.Rel": 3}},
                {"send": "A", "recv": "B", "pattern": "PoolOneToOne", "type": "CTCtxt"},
                {"send": "A", "recv": "B", "pattern": "OneToOne", "params": {"Com.GType": "ModulatoryG", "PathScale.Abs": 2}},
                {"send": "A", "recv": "B", "type": "Inhib", "params": {"PathScale.Rel": 0}}]})");
  EXPECT_FLOAT_EQ(model.paths[0].params.scale, 0.75F / 40);
  EXPECT_FLOAT_EQ(model.paths[1].params.scale, 0.25F / (10 + 2));
  EXPECT_EQ(model.paths[2].params.scale, 2);
  EXPECT_EQ(model.paths[3].params.scale, 0);
  EXPECT_FALSE(model.layers[0].params.dendrite.is_modulated);
  EXPECT_TRUE(model.layers[1].params.dendrite.is_modulated);
}

TEST(SpikeModelFile, KeepsAStatedDerivedValueUntilItsSourceChanges) {
  const std::string json = two_layers(R"(, "params": {"Acts.NMDA.Dt": 0.5})");
  EXPECT_THAT(warnings_of(json),
              ElementsAre(HasSubstr(
                  "layer 'B': Acts.NMDA.Dt is 0.5, which is used, but the rest of the model gives 0.01")));
  Model model = parse_model(model_json(parse_model(json, "net.json")), "again.json");
  set_parameter(model, "B:Acts.NMDA.Ge=0.01");
  EXPECT_EQ(model.layers[1].params.nmda.rate, 0.5F);
  set_parameter(model, "B:Acts.NMDA.Tau=50");
  EXPECT_EQ(model.layers[1].params.nmda.rate, 0.02F);
  EXPECT_THAT(model_json(model), ::testing::Not(HasSubstr("Dt")));
  set_parameter(model, "AToB:GScale.Scale=0.125");
  EXPECT_EQ(model.paths[0].params.scale, 0.125F);
}

TEST(SpikeModelFile, WarnsOfWhatHasNoEffect) {
  for (const auto& [json, warning] : std::vector<std::pair<std::string, std::string>>{
           {two_layers(R"(, "params": {"Inhib.Lyer.Gi": 1, "IO.GTau": 3})"),
            "the nearest known key is Inhib.Layer.Gi"},
           {two_layers(R"(, "parms": {})"),
            "layer 'B': 'parms' is unknown and has no effect; the nearest known key is params"},
           {two_layers("", R"(, "pattern_params": {"PCon": 0.1})"),
            "pathway 'A' to 'B': pattern_params: 'PCon' is unknown"},
           {two_layers("", R"(, "synapses": 7)"), "synapses is 7, but there are 120"},
           {two_layers("", "", R"(, "neurons": 7)"), "neurons is 7, but there are 26"},
           {two_layers("", "", R"(, "styles": [{"select": "C", "params": {"Acts.AK.Gk": 0}}])"),
            "'C' selects nothing"},
           {two_layers(R"(, "params": {"Inhib.Pool.On": true})"),
            "Inhib.Pool.On is true, but can only be false here"},
           {two_layers(R"(, "params": {"LayInhib.Index1": 1}, "links": {"LayInhib1Name": "A"})"),
            "disagrees with the link"},
       })
    EXPECT_THAT(warnings_of(json), ElementsAre(HasSubstr(warning)));

  std::string many;
  for (int i = 0; i < 500; ++i) many += fmt::format(R"(, "key{}": 0)", i);
  EXPECT_EQ(warnings_of(two_layers(many)).size(), 101);
}

TEST(SpikeModelFile, RefusesWhatCannotRun) {
  const auto in_b = [](std::string_view params) {
    return two_layers(fmt::format(R"(, "params": {{{}}})", params));
  };
  const auto typed = [](std::string_view type) { return two_layers(fmt::format(R"(, "type": "{}")", type)); };
  const auto in_path = [](std::string_view members) { return two_layers("", fmt::format(", {}", members)); };
  const auto in_root = [](std::string_view members) {
    return two_layers("", "", fmt::format(", {}", members));
  };
  const auto alone = [](std::string_view members) {
    return fmt::format(R"({{"layers": [{{"name": "A", {}}}]}})", members);
  };
  for (const auto& [json, message] : std::vector<std::pair<std::string, std::string>>{
           {"{}", R"(net.json: the key "layers" is missing)"},
           {R"({"layers": []})", "no layers"},
           {R"({"layers": [3]})", "layers[0]: it is 3, but must be an object"},
           {R"({"layers": [{"name": "A", "shape": [1, 1]}, {"name": "a", "shape": [1, 1]}]})", "same name"},
           {in_root(R"("version": 2)"), "version 2"},
           {in_root(R"("task": "chess")"), "the task 'chess' is unknown"},
           {in_root(R"("context": {"ISICycles": 10})"), "ISICycles is 10"},
           {in_root(R"("context": {"PlusCycles": 55})"), "multiples of 10"},
           {in_root(R"("context": {"MinusCycles": 2000})"), "2050 cycles in a trial"},
           {typed("IOLayer"), "layer 'B': the type IOLayer belongs to the cerebellum"},
           {typed("TDPred"), "TDPredLayer belongs to simple reinforcement learning"},
           {typed("DSMatrixLayer"), "the dorsal striatum"},
           {typed("Pulvinr"), "the nearest is PulvinarLayer"},
           {typed("Pulvinar"), "DriveLayName"},
           {typed("VSMatrix"), "needs its Go layer"},
           {typed("Drives"), "four numbers"},
           {two_layers(R"(, "type": "Pulvinar", "links": {"DriveLayName": "A"})"),
            "its driver 'A' has only 6"},
           {two_layers(R"(, "type": "VSMatrix", "links": {"OtherName": "A"})"), "its partner 'A' must be"},
           {two_layers(R"(, "links": {"LayInhib1Name": "AA"})"), "no layer 'AA'; the nearest is 'A'"},
           {two_layers(R"(, "type": "CT", "params": {"Type": "InputLayer"})"), "make them agree"},
           {alone(R"("type": "VSPatch", "shape": [1, 17, 1, 1])"), "17 pools"},
           {alone(R"("shape": [3])"), "its shape has 1 numbers"},
           {alone(R"("shape": [-2, -2])"), "its shape is [-2, -2]"},
           {alone(R"("shape": [65536, 65536, 65536, 65536])"), "from 1 to 4194304 units"},
           {R"({"layers": [{"name": "A", "shape": [2000, 2000]}], "paths": [{"send": "A", "recv": "A"}]})",
            "synapses are past the limit"},
           {in_b(R"("Learn.Timing.LearnCycles": -30)"), "LearnCycles is -30"},
           {in_b(R"("Learn.Timing.SynCaCycles": 210)"), "only 200 cycles"},
           {in_b(R"("LayInhib.Index1": 2)"), "LayInhib.Index1 is 2"},
           {in_b(R"("Acts.Dt.GeTau": 0)"), "at least 1"},
           {in_b(R"("Acts.Gbar.E": 1e39)"), "finite"},
           {in_b(R"("Acts.Gbar.E": "1,5")"), "Acts.Gbar.E is the text '1,5'"},
           {in_b(R"("Acts.Gbar.E": 1, "acts.gbar.e": 2)"), "given twice"},
           {in_b(R"("Acts.VmRange.Min": 10)"), "above Acts.VmRange.Max"},
           {in_path(R"("type": "HipPath")"),
            "pathway 'A' to 'B': the type HipPath belongs to the hippocampus"},
           {in_path(R"("pattern": "Rect")"), "the pattern 'Rect' is unknown"},
           {in_path(R"("pattern": "BLANovelPath")"), "needs pools"},
           {in_path(R"("pattern": "UniformRand", "pattern_params": {"PCon": 10})"), "PCon is 10"},
           {in_path(R"("senders": [[0]])"), "each of the 20 receivers"},
           {in_path(R"("params": {"Com.Delay": 63})"), "from 0 to 62"},
           {in_path(R"("type": "CTCtxt", "params": {"Com.Delay": 49})"), "within the plus phase"},
           {in_path(R"("params": {"PathScale.Abs": 3e38, "PathScale.Rel": 3e38})"), "GScale.Scale is inf"},
       })
    EXPECT_THAT(([&text = json] { parse_model(text, "net.json"); }), throws_with<ConfigError>(message))
        << json;
}

TEST(SpikeModelFile, EachListHasALimit) {
  const auto list = [](std::string_view item, int count) {
    std::string text(item);
    for (int i = 1; i < count; ++i) (text += ',') += item;
    return '[' + text + ']';
  };
  const auto styled = [](const std::string& styles) {
    return two_layers("", "", R"(, "styles": )" + styles);
  };
  const std::string paths_of = R"({"layers": [{"name": "A", "shape": [2048, 2048]}], "paths": )";
  const std::string_view loop = R"({"send": "A", "recv": "A", "pattern": "OneToOne"})";
  for (const auto& [json, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"layers": )" + list("{}", kMaxLayers + 1) + '}', "past the limit of 1024"},
           {paths_of + list("{}", kMaxPaths + 1) + '}', "past the limit of 16384"},
           {paths_of + list(loop, 17) + '}', "units at the ends of pathways are past the limit"},
           {styled(list("{}", 257)), "past the limit of 256"},
           {styled(R"([{"select": )" + list(R"("A")", 33) + "}]"), "past the limit of 32"},
           {two_layers(R"(, "class": )" + list(R"("c")", 17)), "past the limit of 16"},
           {two_layers(R"(, "class": ")" + std::string(65, 'c') + '"'), "from 1 to 64 bytes"},
           {std::string(1000, '['), "nested more than 32 levels"},
       })
    EXPECT_THAT(([&text = json] { parse_model(text, "net.json"); }), throws_with<ConfigError>(message));
}

TEST(SpikeModelFile, AnyOneValueOfTheWrongKindIsAConfigErrorAtWorst) {
  const nlohmann::json flat = nlohmann::json::parse(model_json(built_in_model("deepfsa"))).flatten();
  const nlohmann::json values =
      nlohmann::json::parse(R"([null, true, -1, 0, 0.5, 2147483647, 1e300, "", "Input", [], [[]], {}])");
  EXPECT_TRUE(rc::check([&] {
    nlohmann::json json = flat.unflatten();
    nlohmann::json::json_pointer place(
        std::next(flat.begin(),
                  *rc::gen::resize(100, rc::gen::inRange<int>(0, static_cast<int>(flat.size()))))
            .key());
    if (*rc::gen::arbitrary<bool>()) place.pop_back();
    json[place] = values[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, values.size()))];
    try {
      const Model model = parse_model(json.dump(), "net.json");
      check(model, initial_weights(model, 0));
    } catch (const ConfigError& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("net.json: "));
    }
  }));
}

TEST(SpikeModelFile, AnyValueInRangeSurvivesWritingOut) {
  const Model original = built_in_model("deepfsa");
  EXPECT_TRUE(rc::check([&] {
    const bool is_of_layer = *rc::gen::arbitrary<bool>();
    const std::span<const Parameter> table = is_of_layer ? layer_parameters() : path_parameters();
    const Parameter& parameter = table[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, table.size()))];
    const double low = std::max(parameter.min, -100.0);
    const double share = *rc::gen::resize(100, rc::gen::inRange(0, 1000)) / 999.0;
    const double value = low + share * (std::min(parameter.max, 100.0) - low);
    Model model = original;
    try {
      set_parameter(model, "*", parameter.key, parameter.text_of(value));
    } catch (const ConfigError&) {
      RC_DISCARD("it contradicts another");
    }
    expect_same_network(parse_model(model_json(model), "again.json"), model);
  }));
}

TEST(SpikeSetParameter, PicksByNameClassOrTypeAndDerivesAgain) {
  Model model = built_in_model("deepfsa");
  const float scale = model.paths[0].params.scale;
  set_parameter(model, "HiddenCT:Inhib.ActAvg.Nominal=0.3");
  EXPECT_FLOAT_EQ(model.paths[0].params.scale, scale / 2);
  set_parameter(model, " inputlayer : Acts.Noise.On = TRUE ");
  EXPECT_TRUE(model.layers[0].params.noise.is_on && model.layers[2].params.noise.is_on);
  EXPECT_FALSE(model.layers[1].params.noise.is_on);
  set_parameter(model, ".CTSelfMaint", "Com.GType", R"("ModulatoryG")");
  EXPECT_TRUE(model.layers[4].params.dendrite.is_modulated);
  set_parameter(model, "InputP:Pulvinar.DriveLayIndex=Targets");
  EXPECT_EQ(model.layers[1].params.pulvinar.driver, 2);
  set_parameter(model, "context:NData=8");
  EXPECT_EQ(model.schedule.ndata, 8);
}

TEST(SpikeSetParameter, ChangesNothingWhenItRefuses) {
  Model model = built_in_model("ra25");
  for (const auto& [assignment, message] : std::vector<std::pair<std::string, std::string>>{
           {"Hidden1.Gi=1", "SELECTOR:KEY=VALUE"},
           {"Hiden1:Inhib.Layer.Gi=1", "the nearest is 'Hidden1'"},
           {"Hidden1:Inhib.Layer.G=1", "the nearest is Inhib.Layer.Gi"},
           {"Hidden1:Inhib.Layer.Gi=nan", "Inhib.Layer.Gi is nan"},
           {"Hidden1:IO.GTau=1", "has no effect"},
           {"Hidden1:Inhib.Pool.On=true", "can only be false"},
           {"Hidden1:PathScale.Abs=1", "no pathway has"},
           {"context:PlusCycles=55", "multiples of 10"},
       })
    EXPECT_THAT(([&, &text = assignment] { set_parameter(model, text); }), throws_with<ConfigError>(message));
  expect_same_network(model, built_in_model("ra25"));
}

TEST(SpikeBuiltIns, LoadWithoutWarningsAndSurviveWritingOut) {
  for (const BuiltInFile& file : built_in_files()) {
    SCOPED_TRACE(file.name);
    const Model model = quietly_parsed(file.json);
    const Model again = quietly_parsed(model_json(model));
    expect_same_network(again, model);
    EXPECT_EQ(again.environment, model.environment);
    EXPECT_EQ(again.rubicon, model.rubicon);
  }
}

TEST(SpikeBuiltIns, HaveTheirPublishedSizes) {
  for (const auto& [name, neurons, synapses] :
       std::vector<std::tuple<std::string, int, int64_t>>{{"ra25", 250, 27500},
                                                          {"deepfsa", 221, 32800},
                                                          {"bgventral", 271, 13075},
                                                          {"choose", 4212, 600692},
                                                          {"bench", 3125, 2734375},
                                                          {"bench1024", 5120, 7 << 20},
                                                          {"LVis", 47204, 32448512}}) {
    const Model model = load_model(name);
    EXPECT_EQ(count_neurons(model), neurons) << name;
    EXPECT_EQ(count_synapses(model), synapses) << name;
  }
  EXPECT_THAT([] { load_model("ra52"); }, throws_with<ConfigError>("the nearest is ra25"));
  EXPECT_THAT([] { load_model("bench0"); }, throws_with<ConfigError>("not 0"));
  EXPECT_THAT([] { load_model("bench100000"); }, throws_with<ConfigError>("past the limit"));
  EXPECT_THAT([] { load_model("absent.json"); }, throws_with<FileError>("absent.json"));
}

class SpikeReference : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto directory = testing::reference_directory();
    if (!directory) GTEST_SKIP() << "no reference data";
    folder_ = *directory / "spike";
  }

  std::filesystem::path folder_;
};

TEST_F(SpikeReference, BuiltInsAreThePeersToTheLastBit) {
  for (const std::string name : {"ra25", "bench625", "deepfsa", "bgventral", "choose"}) {
    SCOPED_TRACE(name);
    expect_same_network(built_in_model(name),
                        load_model(folder_ / "params" / (name + ".json"), fail_on_warning));
  }
}

TEST_F(SpikeReference, CasesLoadAsTheyAre) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "cases")) {
    if (!std::filesystem::exists(entry.path() / "case.json")) continue;
    const Model model = load_model(entry.path() / "case.json", fail_on_warning);
    expect_same_network(quietly_parsed(model_json(model)), model);
    ++count;
  }
  EXPECT_GE(count, 8);
}

TEST_F(SpikeReference, DefaultsAreThePeers) {
  nlohmann::json defaults = nlohmann::json::parse(text_in(folder_ / "params/defaults.json"));
  const auto expect_values = [](const nlohmann::json& values, std::span<const Parameter> parameters,
                                const void* params) {
    for (const Parameter& parameter : parameters) {
      if (parameter.kind == Parameter::Kind::kLayer || parameter.key == "GScale.Scale") continue;
      const nlohmann::json& expected = values.at(parameter.key);
      const double actual = parameter.get(params);
      if (!expected.is_number()) {
        EXPECT_EQ(parameter.text_of(actual), expected.dump()) << parameter.key;
      } else if (parameter.key.ends_with("Mrest") || parameter.key.ends_with("ExpInt")) {
        // The peer's exponentials are approximations, of which the coarser is good to 8e-6.
        EXPECT_NEAR(actual, expected.get<float>(), 8e-6 * actual);
      } else {
        EXPECT_FLOAT_EQ(actual, expected.get<float>()) << parameter.key;
      }
    }
    for (const auto& item : values.items())
      EXPECT_TRUE(item.key() == "Type" || is_unused_key(item.key()) || find_parameter(parameters, item.key()))
          << item.key();
  };
  defaults["layer_types"]["SuperLayer"] = defaults["path_types"]["ForwardPath"] = nlohmann::json::object();
  for (const auto& type : defaults["layer_types"].items()) {
    nlohmann::json values = defaults["layer"];
    values.update(type.value());
    Model model = {.layers = {{.name = "A", .shape = {2, 2}, .params = {layer_type_named(type.key())}}}};
    model.layers[0].params = default_params(model.layers[0], model.schedule);
    derive(model);
    expect_values(values, layer_parameters(), &model.layers[0].params);
  }
  for (const auto& type : defaults["path_types"].items()) {
    nlohmann::json values = defaults["path"];
    values.update(type.value());
    const Model model = quietly_parsed(two_layers("", fmt::format(R"(, "type": "{}")", type.key())));
    expect_values(values, path_parameters(), &model.paths[0].params);
  }
  quietly_parsed(two_layers("", "", R"(, "context": )" + defaults["context"].dump()));
}

}  // namespace
}  // namespace warpfuse::spike
