// A field's settings, with the names and defaults of tiny-cuda-nn's JSON configs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "warpfuse/base/error.h"
#include "warpfuse/field/encoding_config.h"
#include "warpfuse/field/optimizer_config.h"

namespace warpfuse::field {

struct NetworkConfig {
  int n_neurons = 128;
  int n_hidden_layers = 5;
  Activation activation = Activation::kReLU;
  Activation output_activation = Activation::kNone;
  bool bias = false;

  bool operator==(const NetworkConfig&) const = default;
};

struct Config {
  EncodingConfig encoding;
  NetworkConfig network;
  Loss loss = Loss::kRelativeL2;
  OptimizerConfig optimizer;
  Precision precision = Precision::kFp16;
  /// Makes training on a GPU give the same bits in every run, at some cost in speed.
  bool deterministic = false;

  bool operator==(const Config&) const = default;
};

/// Reads JSON text. `origin` names it in messages. Throws ConfigError; unknown keys go to `warn`.
Config parse_config(std::string_view json, std::string_view origin = "config",
                    const WarningHandler& warn = {});
Config load_config(const std::filesystem::path& path, const WarningHandler& warn = {});
/// JSON text, with every setting spelt out, that parses back to `config`.
std::string to_json(const Config& config);

}  // namespace warpfuse::field
