// Configs to and from JSON. What a value may be is the business of limits.cpp.
#include "warpfuse/field/config.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/config_reader.h"
#include "field/limits.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

// Floats print with the fewest digits that read back the same.
using Json =
    nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, int64_t, uint64_t, float>;
using Name = std::string_view;

// These follow the order of their enums.
constexpr Name kActivations[] = {"None", "ReLU", "Sigmoid"};
constexpr Name kLosses[] = {"L2", "RelativeL2"};
constexpr Name kGridTypes[] = {"Hash", "Dense", "Tiled", "Tile"};
constexpr Name kInterpolations[] = {"Nearest", "Linear", "Smoothstep"};

constexpr Name kEncodings[] = {"OneBlob", "Identity", "Grid", "HashGrid", "DenseGrid", "TiledGrid"};
constexpr Name kHashes[] = {"CoherentPrime"};
constexpr Name kNetworks[] = {"MLP", "FullyFusedMLP", "CutlassMLP", "MegakernelMLP"};
constexpr Name kOptimizers[] = {"Adam"};

// What tiny-cuda-nn has besides.
constexpr Name kOtherActivations[] = {"LeakyReLU",  "SiLU",     "Exponential", "Sine",
                                      "Squareplus", "Softplus", "Tanh"};
constexpr Name kOtherLosses[] = {"RelativeL2Luminance", "L1",      "RelativeL1", "Mape", "Smape",
                                 "CrossEntropy",        "Variance"};
constexpr Name kOtherEncodings[] = {"Composite",    "Empty", "Frequency",       "SphericalHarmonics",
                                    "TriangleWave", "NRC",   "OneBlobFrequency"};
constexpr Name kOtherHashes[] = {"Prime", "ReversedPrime", "Rng", "BaseConvert"};
constexpr Name kOtherOptimizers[] = {"Average",   "Batched",  "Composite", "EMA",    "ExponentialDecay",
                                     "Lookahead", "Novograd", "SGD",       "Shampoo"};

constexpr std::pair<const char*, float AdamConfig::*> kAdamNumbers[] = {
    {"learning_rate", &AdamConfig::learning_rate},
    {"beta1", &AdamConfig::beta1},
    {"beta2", &AdamConfig::beta2},
    {"epsilon", &AdamConfig::epsilon},
    {"l2_reg", &AdamConfig::l2_reg},
    {"non_matrix_l2_reg", &AdamConfig::non_matrix_l2_reg},
    {"non_matrix_learning_rate_factor", &AdamConfig::non_matrix_learning_rate_factor},
    {"relative_decay", &AdamConfig::relative_decay},
    {"absolute_decay", &AdamConfig::absolute_decay},
    {"clipping_magnitude", &AdamConfig::clipping_magnitude},
};

template <class Enum>
void read_enum(ConfigReader& reader, Name key, Enum& value, ConfigReader::Names names,
               ConfigReader::Names unsupported = {}) {
  value = static_cast<Enum>(reader.choose(key, names, static_cast<size_t>(value), unsupported));
}

template <class Enum>
Name name_of(Enum value, ConfigReader::Names names) {
  return names[static_cast<size_t>(value)];
}

/// The levels are given by their number, or by the features of all of them together.
void read_levels(ConfigReader& reader, GridConfig& grid) {
  reader.read("n_levels", grid.n_levels);
  reader.read("n_features_per_level", grid.n_features_per_level);
  bool given = reader.has("n_levels");
  for (const Name key : {"n_features", "n_grid_features"}) {
    if (!reader.has(key)) continue;
    if (std::exchange(given, true)) reader.refuse(key, "but another key already gives the levels; keep one");
    int n_features = 0;
    reader.read(key, n_features);
    if (grid.n_features_per_level <= 0) continue;  // refused later, under its own name
    if (n_features % grid.n_features_per_level != 0) {
      reader.refuse(
          key, fmt::format("but must be a multiple of n_features_per_level, {}", grid.n_features_per_level));
    }
    grid.n_levels = n_features / grid.n_features_per_level;
  }
}

GridConfig read_grid(ConfigReader& reader, Name otype) {
  GridConfig grid;
  if (otype == "DenseGrid") grid.type = GridType::kDense;
  if (otype == "TiledGrid") grid.type = GridType::kTiled;
  read_enum(reader, "type", grid.type, kGridTypes);
  grid.type = std::min(grid.type, GridType::kTiled);  // which has two names
  read_enum(reader, "interpolation", grid.interpolation, kInterpolations);
  read_levels(reader, grid);
  reader.read("log2_hashmap_size", grid.log2_hashmap_size);
  reader.read("base_resolution", grid.base_resolution);
  if (grid.type == GridType::kDense && grid.n_levels > 1) {
    constexpr float kFinestResolution = 256;
    grid.per_level_scale = std::exp(std::log(kFinestResolution / static_cast<float>(grid.base_resolution)) /
                                    static_cast<float>(grid.n_levels - 1));
  }
  reader.read("per_level_scale", grid.per_level_scale);
  reader.choose("hash", kHashes, 0, kOtherHashes);
  reader.expect_only("stochastic_interpolation", false);
  reader.expect_only("fixed_point_pos", false);
  return grid;
}

EncodingConfig read_encoding(ConfigReader reader) {
  const Name otype = kEncodings[reader.choose("otype", kEncodings, 0, kOtherEncodings)];
  EncodingConfig encoding;
  if (otype == "OneBlob") {
    reader.read("n_bins", encoding.emplace<OneBlobConfig>().n_bins);
  } else if (otype == "Identity") {
    auto& identity = encoding.emplace<IdentityConfig>();
    reader.read("scale", identity.scale);
    reader.read("offset", identity.offset);
  } else {
    encoding = read_grid(reader, otype);
  }
  reader.finish();
  return encoding;
}

NetworkConfig read_network(ConfigReader reader) {
  NetworkConfig network;
  reader.choose("otype", kNetworks, 0);
  reader.read("n_neurons", network.n_neurons);
  reader.read("n_hidden_layers", network.n_hidden_layers);
  read_enum(reader, "activation", network.activation, kActivations, kOtherActivations);
  read_enum(reader, "output_activation", network.output_activation, kActivations, kOtherActivations);
  reader.finish();
  return network;
}

Loss read_loss(ConfigReader reader) {
  Loss loss = Config{}.loss;
  read_enum(reader, "otype", loss, kLosses, kOtherLosses);
  reader.finish();
  return loss;
}

AdamConfig read_optimizer(ConfigReader reader) {
  AdamConfig adam;
  reader.choose("otype", kOptimizers, 0, kOtherOptimizers);
  for (const auto& [key, member] : kAdamNumbers) reader.read(key, adam.*member);
  reader.read("skip_zero_grad_non_matrix_params", adam.skip_zero_grad_non_matrix_params);
  reader.expect_only("adabound", false);
  reader.expect_only("gradient_clipping_magnitude", 0.0F);
  reader.expect_only("optimize_matrix_params", true);
  reader.expect_only("optimize_non_matrix_params", true);
  reader.finish();
  return adam;
}

Json written(const OneBlobConfig& blob) { return {{"otype", "OneBlob"}, {"n_bins", blob.n_bins}}; }

Json written(const IdentityConfig& identity) {
  return {{"otype", "Identity"}, {"scale", identity.scale}, {"offset", identity.offset}};
}

Json written(const GridConfig& grid) {
  return {{"otype", "Grid"},
          {"type", name_of(grid.type, kGridTypes)},
          {"interpolation", name_of(grid.interpolation, kInterpolations)},
          {"n_levels", grid.n_levels},
          {"n_features_per_level", grid.n_features_per_level},
          {"log2_hashmap_size", grid.log2_hashmap_size},
          {"base_resolution", grid.base_resolution},
          {"per_level_scale", grid.per_level_scale}};
}

Json written(const NetworkConfig& network) {
  return {{"otype", "MLP"},
          {"n_neurons", network.n_neurons},
          {"n_hidden_layers", network.n_hidden_layers},
          {"activation", name_of(network.activation, kActivations)},
          {"output_activation", name_of(network.output_activation, kActivations)}};
}

Json written(const AdamConfig& adam) {
  Json object = {{"otype", "Adam"}};
  for (const auto& [key, member] : kAdamNumbers) object[key] = adam.*member;
  object["skip_zero_grad_non_matrix_params"] = adam.skip_zero_grad_non_matrix_params;
  return object;
}

}  // namespace

Config parse_config(std::string_view json, std::string_view origin, const WarningHandler& warn) {
  ConfigReader reader(json, origin, warn);
  const Config config{.encoding = read_encoding(reader.section("encoding")),
                      .network = read_network(reader.section("network")),
                      .loss = read_loss(reader.section("loss")),
                      .optimizer = read_optimizer(reader.section("optimizer"))};
  reader.finish();
  try {
    check_limits(config);
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("{}: {}", origin, error.what()));
  }
  return config;
}

Config load_config(const std::filesystem::path& path, const WarningHandler& warn) {
  return parse_config(io::read_file(path, ConfigReader::kMaxBytes), path.string(), warn);
}

std::string to_json(const Config& config) {
  check_limits(config);
  const Json object = {
      {"encoding", std::visit([](const auto& kind) { return written(kind); }, config.encoding)},
      {"network", written(config.network)},
      {"loss", {{"otype", name_of(config.loss, kLosses)}}},
      {"optimizer", written(config.optimizer)}};
  return object.dump(2);
}

}  // namespace warpfuse::field
