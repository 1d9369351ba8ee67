#include "field/limits.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace warpfuse::field {
namespace {

template <class T>
void require(bool holds, std::string_view name, T value, std::string_view rule) {
  if (!holds) throw ConfigError(fmt::format("{} is {}, but must be {}", name, value, rule));
}

void check_power_of_two(std::string_view name, int value, int high) {
  require(value > 0 && value <= high && std::has_single_bit(static_cast<unsigned>(value)), name, value,
          fmt::format("a power of two from 1 to {}", high));
}

// A subnormal number does not count, since the back ends flush it to zero.
void check_positive(std::string_view name, float value) {
  require(std::isnormal(value) && value > 0, name, value, "finite and above 0");
}

void check_not_negative(std::string_view name, float value) {
  require(std::isfinite(value) && value >= 0, name, value, "finite and at least 0");
}

void check_fraction(std::string_view name, float value) {
  require(value >= 0 && value < 1, name, value, "at least 0 and below 1");
}

template <class Enum>
void check_enum(std::string_view name, Enum value, Enum last) {
  check_range(name, static_cast<int>(value), 0, static_cast<int>(last));
}

void check(const OneBlobConfig& blob) { check_power_of_two("encoding.n_bins", blob.n_bins, kMaxFeatures); }

void check(const IdentityConfig& identity) {
  require(std::isfinite(identity.scale), "encoding.scale", identity.scale, "finite");
  require(std::isfinite(identity.offset), "encoding.offset", identity.offset, "finite");
}

void check(const GridConfig& grid) {
  check_enum("encoding.type", grid.type, GridType::kTiled);
  check_enum("encoding.interpolation", grid.interpolation, Interpolation::kSmoothstep);
  check_power_of_two("encoding.n_features_per_level", grid.n_features_per_level, 8);
  check_range("encoding.n_levels", grid.n_levels, 1, kMaxGridLevels);
  check_range("encoding.log2_hashmap_size", grid.log2_hashmap_size, 3, 30);
  check_range("encoding.base_resolution", grid.base_resolution, 1, 1 << 24);
  check_positive("encoding.per_level_scale", grid.per_level_scale);
}

void check(const NetworkConfig& network) {
  const int width = network.n_neurons;
  require(width > 0 && width <= kMaxWidth && width % kWidthMultiple == 0, "network.n_neurons", width,
          fmt::format("a multiple of {0} from {0} to {1}", kWidthMultiple, kMaxWidth));
  check_range("network.n_hidden_layers", network.n_hidden_layers, 0, kMaxHiddenLayers);
  check_enum("network.activation", network.activation, Activation::kSigmoid);
  check_enum("network.output_activation", network.output_activation, Activation::kSigmoid);
}

void check(const AdamConfig& adam) {
  check_not_negative("optimizer.learning_rate", adam.learning_rate);
  check_fraction("optimizer.beta1", adam.beta1);
  check_fraction("optimizer.beta2", adam.beta2);
  check_positive("optimizer.epsilon", adam.epsilon);
  check_not_negative("optimizer.l2_reg", adam.l2_reg);
  check_not_negative("optimizer.non_matrix_l2_reg", adam.non_matrix_l2_reg);
  check_not_negative("optimizer.non_matrix_learning_rate_factor", adam.non_matrix_learning_rate_factor);
  check_not_negative("optimizer.relative_decay", adam.relative_decay);
  check_not_negative("optimizer.absolute_decay", adam.absolute_decay);
  check_not_negative("optimizer.clipping_magnitude", adam.clipping_magnitude);
}

}  // namespace

void check_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  require(value >= low && value <= high, name, value, fmt::format("from {} to {}", low, high));
}

void check_limits(const EncodingConfig& config) {
  std::visit([](const auto& kind) { check(kind); }, config);
}

void check_limits(const Config& config) {
  check_limits(config.encoding);
  check(config.network);
  check_enum("loss.otype", config.loss, Loss::kRelativeL2);
  check(config.optimizer);
}

}  // namespace warpfuse::field
