// A field's settings, with the names and defaults of tiny-cuda-nn's JSON configs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>

#include "warpfuse/base/error.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

struct IdentityConfig {
  float scale = 1;
  float offset = 0;

  bool operator==(const IdentityConfig&) const = default;
};

struct OneBlobConfig {
  int n_bins = 16;

  bool operator==(const OneBlobConfig&) const = default;
};

struct GridConfig {
  GridType type = GridType::kHash;
  Interpolation interpolation = Interpolation::kLinear;
  int n_levels = 16;
  int n_features_per_level = 2;
  int log2_hashmap_size = 19;
  int base_resolution = 16;
  float per_level_scale = 2;

  bool operator==(const GridConfig&) const = default;
};

using EncodingConfig = std::variant<OneBlobConfig, IdentityConfig, GridConfig>;

struct NetworkConfig {
  int n_neurons = 128;
  int n_hidden_layers = 5;
  Activation activation = Activation::kReLU;
  Activation output_activation = Activation::kNone;

  bool operator==(const NetworkConfig&) const = default;
};

/// "Matrix" parameters are the network's weights; the others are the encoding's.
struct AdamConfig {
  float learning_rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float l2_reg = 1e-8F;
  float non_matrix_l2_reg = 0;
  float non_matrix_learning_rate_factor = 1;
  float relative_decay = 0;
  float absolute_decay = 0;
  float clipping_magnitude = 0;  ///< Bound on each parameter; 0 means none.
  bool skip_zero_grad_non_matrix_params = true;

  bool operator==(const AdamConfig&) const = default;
};

struct Config {
  EncodingConfig encoding;
  NetworkConfig network;
  Loss loss = Loss::kRelativeL2;
  AdamConfig optimizer;

  bool operator==(const Config&) const = default;
};

/// Reads JSON text. `origin` names it in messages. Throws ConfigError; unknown keys go to `warn`.
Config parse_config(std::string_view json, std::string_view origin = "config",
                    const WarningHandler& warn = {});
Config load_config(const std::filesystem::path& path, const WarningHandler& warn = {});
/// JSON text, with every setting spelt out, that parses back to `config`.
std::string to_json(const Config& config);

}  // namespace warpfuse::field
