// Configs to and from JSON. What a value may be is the business of limits.cpp.
#include "warpfuse/field/config.h"

#include <fmt/format.h>

#include "field/config_json.h"
#include "field/limits.h"
#include "warpfuse/field/snapshot.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

using config_json::Json, config_json::Name, config_json::name_of, config_json::read_encoding,
    config_json::read_enum, config_json::read_optimizer;

// These follow the order of their enums.
constexpr Name kActivations[] = {"None",        "ReLU", "Sigmoid",    "LeakyReLU", "SiLU",
                                 "Exponential", "Sine", "Squareplus", "Softplus",  "Tanh"};
constexpr Name kLosses[] = {"L2",   "RelativeL2", "RelativeL2Luminance", "L1",      "RelativeL1",
                            "Mape", "Smape",      "CrossEntropy",        "Variance"};
constexpr Name kPrecisions[] = {"fp16", "bf16", "fp32"};

constexpr Name kNetworks[] = {"MLP", "FullyFusedMLP", "CutlassMLP", "MegakernelMLP"};

NetworkConfig read_network(ConfigReader reader) {
  NetworkConfig network;
  reader.choose("otype", kNetworks, 0);
  reader.read("n_neurons", network.n_neurons);
  reader.read("n_hidden_layers", network.n_hidden_layers);
  read_enum(reader, "activation", network.activation, kActivations);
  read_enum(reader, "output_activation", network.output_activation, kActivations);
  reader.read("bias", network.bias);
  reader.finish();
  return network;
}

Loss read_loss(ConfigReader reader) {
  Loss loss = Config{}.loss;
  read_enum(reader, "otype", loss, kLosses);
  reader.finish();
  return loss;
}

Json written(const NetworkConfig& network) {
  return {{"otype", "MLP"},
          {"n_neurons", network.n_neurons},
          {"n_hidden_layers", network.n_hidden_layers},
          {"activation", name_of(network.activation, kActivations)},
          {"output_activation", name_of(network.output_activation, kActivations)},
          {"bias", network.bias}};
}

void check_limits_of(const Config& config, std::string_view origin) try {
  check_limits(config);
} catch (const ConfigError& error) {
  throw ConfigError(fmt::format("{}: {}", origin, error.what()));
}

Config read_config(std::string_view json, std::string_view origin, const WarningHandler& warn,
                   bool is_for_training) {
  ConfigReader reader(json, origin, warn);
  ConfigReader encoding = reader.section("encoding");
  Config config{.encoding = read_encoding(encoding), .network = read_network(reader.section("network"))};
  encoding.finish();
  read_enum(reader, "precision", config.precision, kPrecisions);
  reader.read("deterministic", config.deterministic);
  check_limits_of(config, origin);

  const auto read_training_section = [&](Name key, const auto& read) {
    try {
      Config changed = config;
      read(reader.section(key), changed);
      check_limits_of(changed, origin);
      config = std::move(changed);
    } catch (const ConfigError& error) {
      if (is_for_training) throw;
      if (warn)
        warn(
            fmt::format("only training needs the {}, so the default takes its place: {}", key, error.what()));
    }
  };
  read_training_section("loss",
                        [](ConfigReader loss, Config& into) { into.loss = read_loss(std::move(loss)); });
  read_training_section("optimizer", [](ConfigReader optimizer, Config& into) {
    into.optimizer = read_optimizer(optimizer);
    optimizer.finish();
  });
  reader.finish();
  return config;
}

}  // namespace

Config parse_config(std::string_view json, std::string_view origin, const WarningHandler& warn) {
  return read_config(json, origin, warn, true);
}

Config load_inference_config(const std::filesystem::path& path, const WarningHandler& warn) {
  return read_config(io::read_file(path, ConfigReader::kMaxBytes), path.string(), warn, false);
}

Config load_config(const std::filesystem::path& path, const WarningHandler& warn) {
  return parse_config(io::read_file(path, ConfigReader::kMaxBytes), path.string(), warn);
}

std::string to_json(const Config& config) {
  check_limits(config);
  const Json object = {{"encoding", config_json::written(config.encoding)},
                       {"network", written(config.network)},
                       {"loss", {{"otype", name_of(config.loss, kLosses)}}},
                       {"optimizer", config_json::written(config.optimizer)},
                       {"precision", name_of(config.precision, kPrecisions)},
                       {"deterministic", config.deterministic}};
  return object.dump(2);
}

}  // namespace warpfuse::field
