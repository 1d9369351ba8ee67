// Reading configs, and the limits on them.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>

#include "field/layout.h"
#include "fixtures.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

using ::testing::AllOf, ::testing::ElementsAre, ::testing::HasSubstr;

Config parse(const std::string& json) {
  return parse_config(json, "my.json", [](const std::string& warning) { ADD_FAILURE() << warning; });
}

GridConfig parse_grid(const std::string& keys) {
  return std::get<GridConfig>(parse(R"({"encoding": {)" + keys + "}}").encoding);
}

TEST(ConfigTest, DefaultsAreThePeers) {
  EXPECT_EQ(parse("{}"), (Config{OneBlobConfig{16},
                                 {128, 5, Activation::kReLU, Activation::kNone},
                                 Loss::kRelativeL2,
                                 {AdamConfig{}}}));
  EXPECT_EQ(parse_grid(R"("otype": "Grid")"),
            (GridConfig{GridType::kHash, Interpolation::kLinear, 16, 2, 19, 16, 2}));
  EXPECT_NEAR(parse_grid(R"("otype": "DenseGrid", "n_levels": 5)").per_level_scale, 2, 1e-6);
  EXPECT_EQ(parse_grid(R"("otype": "DenseGrid", "n_levels": 1)").per_level_scale, 2);
}

TEST(ConfigTest, AcceptsThePeersAliases) {
  EXPECT_EQ(parse_grid(R"("otype": "TiledGrid")").type, GridType::kTiled);
  EXPECT_EQ(parse_grid(R"("otype": "Grid", "type": "Tile")").type, GridType::kTiled);
  EXPECT_EQ(parse_grid(R"("otype": "HashGrid", "type": "Dense")").type, GridType::kDense);
  EXPECT_EQ(parse_grid(R"("otype": "Grid", "n_features": 24, "n_features_per_level": 4)").n_levels, 6);
  EXPECT_EQ(parse_grid(R"("otype": "Grid", "n_grid_features": 24, "hash": "CoherentPrime")").n_levels, 12);
  for (const std::string otype : {"MLP", "FullyFusedMLP", "CutlassMLP", "MegakernelMLP"}) {
    EXPECT_EQ(parse(R"({"network": {"otype": ")" + otype + R"("}, "optimizer": {"adabound": false}})"),
              Config{});
  }
}

TEST(ConfigTest, AcceptsJsonAsPeopleWriteIt) {
  const Config config = parse(
      "\xEF\xBB\xBF{ // a remark\r\n \"Network\": {\"N_Neurons\": 64.0, /* too */ \"activation\": "
      "\"sigmoid\"}}\r\n");
  EXPECT_EQ(config.network, (NetworkConfig{64, 5, Activation::kSigmoid}));
}

TEST(ConfigTest, WarnsOfUnknownKeysWithTheNearestKnown) {
  std::vector<std::string> warnings;
  parse_config(R"({"network": {"n_nuerons": 64}, "optimiser": {}})", "my.json",
               [&](const std::string& warning) { warnings.push_back(warning); });
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("my.json: network.n_nuerons"), HasSubstr("n_neurons")),
                                    AllOf(HasSubstr("optimiser"), HasSubstr("optimizer"))));
}

TEST(ConfigTest, ErrorsNameTheFileTheKeyAndTheValue) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "not valid JSON"},
      {"{\n\n\"loss\": }", "line 3"},
      {"[1, 2]", "holds [1,2]"},
      {std::string(100000, '[') + std::string(100000, ']'), "more than 32 levels"},
      {std::string(2 << 20, ' ') + "{}", "past the limit"},
      {R"({"loss": "L2"})", R"(loss is "L2", but must be an object)"},
      {R"({"loss": {}, "Loss": {}})", "loss is given twice"},
      {R"({"loss": {"otype": 2}})", "loss.otype is 2, which is unknown; use one of L2, RelativeL2"},
      {R"({"encoding": {"otype": "HashGird"}})", R"(encoding.otype is "HashGird", which is unknown)"},
      {R"({"encoding": {"n_bins": 12}})", "encoding.n_bins is 12, but must be a power of two"},
      {R"({"encoding": {"otype": "Grid", "hash": "Prime"}})", R"(hash is "Prime", which is not supported)"},
      {R"({"encoding": {"otype": "Grid", "stochastic_interpolation": true}})",
       "stochastic_interpolation is true"},
      {R"({"encoding": {"otype": "Grid", "fixed_point_pos": true}})", "fixed_point_pos is true"},
      {R"({"encoding": {"otype": "Grid", "n_levels": 2, "n_features": 4}})", "n_features is 4"},
      {R"({"encoding": {"otype": "Grid", "n_features": 5}})", "n_features is 5"},
      {R"({"encoding": {"otype": "Grid", "n_features": 4, "n_features_per_level": 0}})", "per_level is 0"},
      {R"({"encoding": {"otype": "Grid", "log2_hashmap_size": 40}})", "log2_hashmap_size is 40"},
      {R"({"encoding": {"otype": "Grid", "per_level_scale": 0}})", "per_level_scale is 0"},
      {R"({"network": {"n_neurons": "64"}})", R"(n_neurons is "64", but must be a whole number)"},
      {R"({"network": {"n_neurons": 64.5}})", "n_neurons is 64.5"},
      {R"({"network": {"n_neurons": 4294967360}})", "n_neurons is 4294967360"},
      {R"({"network": {"n_hidden_layers": -1}})", "n_hidden_layers is -1, but must be from 0 to 1024"},
  };
  for (const auto& bad : cases)
    EXPECT_THAT([&] { parse(bad.first); }, throws<ConfigError>("my.json: ", bad.second));
}

TEST(ConfigTest, LoadsAFile) {
  const testing::TemporaryDirectory directory;
  io::write_file(directory / "hash.json", to_json(kHashConfig));
  EXPECT_EQ(load_config(directory / "hash.json"), kHashConfig);
  EXPECT_THAT([&] { load_config(directory / "absent.json"); }, throws<FileError>("absent.json"));
}

TEST(LayoutTest, RefusesImpossibleSizes) {
  const auto layout = [](const Config& config, int n_inputs = 3, int n_outputs = 3) {
    return [=] { return ModelLayout(config, n_inputs, n_outputs); };
  };
  EXPECT_THAT(layout({}, 0), throws<ConfigError>("inputs is 0"));
  EXPECT_THAT(layout({}, INT32_MAX), throws<ConfigError>("inputs is 2147483647"));
  EXPECT_THAT(layout({GridConfig{}}, 8), throws<ConfigError>("grid is 8", "1 to 7"));
  EXPECT_THAT(layout({GridConfig{.type = GridType::kDense}}),
              throws<ConfigError>("parameters", "2147483647"));
  EXPECT_THAT(layout({GridConfig{.log2_hashmap_size = 30}}), throws<ConfigError>("lower log2_hashmap_size"));
  EXPECT_THAT(layout({GridConfig{.n_levels = 40}}), throws<ConfigError>("level 27", "per_level_scale"));
  EXPECT_EQ(layout({OneBlobConfig{64}, {128, 1024}}, 4, 128)().n_params(), 128 * 256 + 1024 * 128 * 128);
}

template <class T>
T between(T low, T high) {
  return static_cast<T>(*rc::gen::resize(
      rc::kNominalSize, rc::gen::inRange(static_cast<int>(low), static_cast<int>(high) + 1)));
}

float fraction() { return static_cast<float>(between(1, 999999)) / 1e6F; }

GridConfig any_grid() {
  return {between(GridType::kHash, GridType::kTiled),
          between(Interpolation::kNearest, Interpolation::kSmoothstep),
          between(1, 6),
          1 << between(0, 3),
          between(3, 24),
          between(1, 12),
          0.5F + 1.5F * fraction()};
}

RC_GTEST_PROP(ConfigTest, JsonReadsBackTheSame, ()) {
  const EncodingConfig encodings[] = {any_grid(), OneBlobConfig{1 << between(0, 8)},
                                      IdentityConfig{1 / fraction(), -fraction()}};
  const Config config{encodings[between(0, 2)],
                      {16 * between(1, 8), between(0, 1024), between(Activation::kNone, Activation::kSigmoid),
                       between(Activation::kNone, Activation::kSigmoid)},
                      between(Loss::kL2, Loss::kRelativeL2)};
  RC_ASSERT(parse(to_json(config)) == config);
}

RC_GTEST_PROP(ConfigTest, DamagedTextParsesOrIsRefused, (char replacement)) {
  std::string json = to_json(kHashConfig);
  json[between<size_t>(0, json.size() - 1)] = replacement;
  try {
    const Config config = parse_config(json, "my.json");
    RC_ASSERT(parse(to_json(config)) == config);
  } catch (const ConfigError& error) {
    RC_ASSERT(std::string(error.what()).starts_with("my.json: "));
  }
}

RC_GTEST_PROP(LayoutTest, AnyPointReadsEntriesOfItsLevel, (uint32_t x_bits, uint32_t y_bits, uint32_t key)) {
  const float point[] = {std::bit_cast<float>(x_bits), std::bit_cast<float>(~y_bits), fraction()};
  const EncodingLayout layout(any_grid(), 3);
  for (const GridLevel& level : layout.parts[0].levels) {
    const GridCell<3, Interpolation::kLinear> cell(level, point);
    for (int corner = 0; corner < 8; ++corner) RC_ASSERT(cell.entry(corner) < level.n_entries);
    RC_ASSERT(level.wrap(~key) == ~key % level.n_entries);
  }
}

}  // namespace
}  // namespace warpfuse::field
