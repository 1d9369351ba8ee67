// Reading and writing configs.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "any_subject.h"
#include "field/limits.h"
#include "fixtures.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

using ::testing::AllOf, ::testing::ElementsAre, ::testing::HasSubstr;

Config parse(const std::string& json) {
  return parse_config(json, "my.json", [](const std::string& warning) { ADD_FAILURE() << warning; });
}

EncodingConfig parse_encoding(const std::string& keys) {
  return parse(R"({"encoding": {)" + keys + "}}").encoding;
}
GridConfig parse_grid(const std::string& keys) { return std::get<GridConfig>(parse_encoding(keys)); }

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

TEST(ConfigTest, ReadsEachEncoding) {
  const std::pair<std::string, EncodingConfig> cases[] = {
      {R"("otype": "Identity")", IdentityConfig{1, 0}},
      {R"("otype": "Frequency")", FrequencyConfig{12}},
      {R"("otype": "Grid", "stochastic_interpolation": true)", GridConfig{}},
      {R"("otype": "TriangleWave", "n_frequencies": 5)", TriangleWaveConfig{5}},
      {R"("otype": "SphericalHarmonics")", SphericalHarmonicsConfig{4}},
      {R"("otype": "NRC")", nrc_encoding(12, 4)},
      {R"("otype": "OneBlobFrequency", "n_frequencies": 3, "n_bins": 8)", nrc_encoding(3, 8)},
      {R"("otype": "composite", "Reduction": "product", "Nested": [
            {"otype": "Empty", "n_dims_to_encode": 0},
            {"N_Dims_To_Encode": 2.0, "dims_to_encode_begin": 1}, // a remark
            {"otype": "Composite", "nested": [{"otype": "SphericalHarmonics", "degree": 2}]}])",
       CompositeConfig{{{EmptyConfig{}, 0},
                        {OneBlobConfig{16}, 2, 1},
                        {CompositeConfig{{{SphericalHarmonicsConfig{2}}}}}},
                       Reduction::kProduct}},
  };
  for (const auto& [keys, expected] : cases) EXPECT_EQ(parse_encoding(keys), expected) << keys;
}

// The recorded cases vouch for the names of activations and losses.
TEST(ConfigTest, ReadsWhatThePeerLacks) {
  const Config config =
      parse(R"({"network": {"n_neurons": 100, "bias": true}, "precision": "BF16", "deterministic": true})");
  EXPECT_EQ(config, (Config{.network = {.n_neurons = 100, .bias = true},
                            .precision = Precision::kBf16,
                            .deterministic = true}));
  EXPECT_EQ(parse(R"({"precision": "fp32"})").precision, Precision::kFp32);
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

TEST(ConfigTest, WarnsOfUnknownKeysInsideAComposite) {
  std::vector<std::string> warnings;
  parse_config(R"({"encoding": {"otype": "Composite", "nested": [{}, {"n_dim_to_encode": 2}]}})", "my.json",
               [&](const std::string& warning) { warnings.push_back(warning); });
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("encoding.nested[1].n_dim_to_encode"),
                                          HasSubstr("n_dims_to_encode"))));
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
      {R"({"encoding": {"otype": "Grid", "fixed_point_pos": true}})", "fixed_point_pos is true"},
      {R"({"encoding": {"otype": "Grid", "n_levels": 2, "n_features": 4}})", "n_features is 4"},
      {R"({"encoding": {"otype": "Grid", "n_features": 5}})", "n_features is 5"},
      {R"({"encoding": {"otype": "Grid", "n_features": 4, "n_features_per_level": 0}})", "per_level is 0"},
      {R"({"encoding": {"otype": "Grid", "log2_hashmap_size": 40}})", "log2_hashmap_size is 40"},
      {R"({"encoding": {"otype": "Grid", "per_level_scale": 0}})", "per_level_scale is 0"},
      {R"({"encoding": {"otype": "Frequency", "n_frequencies": 65}})",
       "n_frequencies is 65, but must be from 1 to 64"},
      {R"({"encoding": {"otype": "TriangleWave", "n_frequencies": 0}})", "n_frequencies is 0"},
      {R"({"encoding": {"otype": "SphericalHarmonics", "degree": 9}})",
       "degree is 9, but must be from 1 to 8"},
      {R"({"encoding": {"otype": "Composite"}})", "encoding.nested is missing or empty"},
      {R"({"encoding": {"otype": "Composite", "nested": {}}})", "encoding.nested is {}"},
      {R"({"encoding": {"otype": "Composite", "nested": ["Identity"]}})", "encoding.nested"},
      {R"({"encoding": {"otype": "Composite", "reduction": "Mean", "nested": [{}]}})",
       "use one of Concatenation, Sum, Product"},
      {R"({"encoding": {"otype": "Composite", "nested": [{}, {"n_bins": 3}]}})",
       "encoding.nested[1].n_bins is 3"},
      {R"({"encoding": {"otype": "Composite", "nested": [{"n_dims_to_encode": -1}]}})",
       "n_dims_to_encode is -1"},
      {R"({"encoding": {"otype": "Composite", "nested": [{"dims_to_encode_begin": -2}]}})",
       "dims_to_encode_begin is -2"},
      {R"({"precision": "half"})", "use one of fp16, bf16, fp32"},
      {R"({"deterministic": "yes"})", "must be true or false"},
      {R"({"network": {"activation": "GELU"}})", R"(network.activation is "GELU", which is unknown)"},
      {R"({"network": {"bias": 1}})", "network.bias is 1"},
      {R"({"network": {"n_neurons": 0}})", "n_neurons is 0, but must be from 1 to 65536"},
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

TEST(ConfigTest, CompositesNestAsDeeplyAsCanBeReadBack) {
  Config config;
  const auto wrap = [&] { config.encoding = CompositeConfig{{{config.encoding}}}; };
  for (int depth = 0; depth < kMaxCompositeDepth; ++depth) wrap();
  EXPECT_EQ(parse(to_json(config)), config);
  wrap();
  EXPECT_THAT([&] { to_json(config); }, throws<ConfigError>("depth of composites", "16", "15"));
}

RC_GTEST_PROP(ConfigTest, JsonReadsBackTheSame, (uint32_t seed)) {
  std::mt19937 random(seed);
  const Config config = any_subject(random).config;
  RC_ASSERT(parse(to_json(config)) == config);
}

RC_GTEST_PROP(ConfigTest, DamagedTextParsesOrIsRefused, (uint32_t seed, char replacement)) {
  std::mt19937 random(seed);
  std::string json = to_json(any_subject(random).config);
  json[random() % json.size()] = replacement;
  try {
    const Config config = parse_config(json, "my.json");
    RC_ASSERT(parse(to_json(config)) == config);
  } catch (const ConfigError& error) {
    RC_ASSERT(std::string(error.what()).starts_with("my.json: "));
  }
}

}  // namespace
}  // namespace warpfuse::field
