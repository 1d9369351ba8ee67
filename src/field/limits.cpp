#include "field/limits.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <functional>

#include "base/check_range.h"
#include "field/formulas/schedule.h"
#include "field/formulas/spherical_harmonics.h"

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

/// Checks one encoding, whose keys start with `path`, and all that are nested in it.
struct EncodingCheck {
  std::string path;
  int& n_nested;
  int depth = 0;

  void operator()(const OneBlobConfig& blob) const {
    check_power_of_two(path + ".n_bins", blob.n_bins, kMaxBins);
  }

  void operator()(const IdentityConfig& identity) const {
    require(std::isfinite(identity.scale), path + ".scale", identity.scale, "finite");
    require(std::isfinite(identity.offset), path + ".offset", identity.offset, "finite");
  }

  void operator()(const FrequencyConfig& waves) const {
    check_range(path + ".n_frequencies", waves.n_frequencies, 1, kMaxFrequencies);
  }

  void operator()(const TriangleWaveConfig& waves) const { (*this)(FrequencyConfig{waves.n_frequencies}); }

  void operator()(const SphericalHarmonicsConfig& harmonics) const {
    check_range(path + ".degree", harmonics.degree, 1, kMaxHarmonicsDegree);
  }

  void operator()(const EmptyConfig& /*empty*/) const {}

  void operator()(const GridConfig& grid) const {
    check_enum(path + ".type", grid.type, GridType::kTiled);
    check_enum(path + ".interpolation", grid.interpolation, Interpolation::kSmoothstep);
    check_power_of_two(path + ".n_features_per_level", grid.n_features_per_level, 8);
    check_range(path + ".n_levels", grid.n_levels, 1, kMaxGridLevels);
    check_range(path + ".log2_hashmap_size", grid.log2_hashmap_size, 3, 30);
    check_range(path + ".base_resolution", grid.base_resolution, 1, 1 << 24);
    check_positive(path + ".per_level_scale", grid.per_level_scale);
  }

  void operator()(const CompositeConfig& composite) const {
    check_range("encoding: the depth of composites within composites", depth + 1, 1, kMaxCompositeDepth);
    check_enum(path + ".reduction", composite.reduction, Reduction::kProduct);
    require(!composite.nested.empty(), path + ".nested", "missing or empty", "a list of encodings");
    for (size_t i = 0; i < composite.nested.size(); ++i) {
      const NestedEncoding& part = composite.nested[i];
      const std::string name = fmt::format("{}.nested[{}]", path, i);
      check_range("the number of nested encodings", ++n_nested, 1, kMaxNestedEncodings);
      check_range(name + ".n_dims_to_encode", part.n_dims_to_encode.value_or(0), 0, kMaxWidth);
      check_range(name + ".dims_to_encode_begin", part.dims_to_encode_begin.value_or(0), 0, kMaxWidth);
      std::visit(EncodingCheck{name, n_nested, depth + 1}, part.encoding);
    }
  }
};

void check(const NetworkConfig& network) {
  check_range("network.n_neurons", network.n_neurons, 1, kMaxWidth);
  check_range("network.n_hidden_layers", network.n_hidden_layers, 0, kMaxHiddenLayers);
  check_enum("network.activation", network.activation, Activation::kTanh);
  check_enum("network.output_activation", network.output_activation, Activation::kTanh);
}

/// Checks one optimizer, whose keys start with `path`, and all that are nested in it.
struct OptimizerCheck {
  std::string path;
  int& n_nested;
  int depth = 0;
  int64_t period = 1;

  void check(const OptimizerConfig& config) {
    depth += static_cast<int>(config.wrappers.size()) + 1;
    check_range("the depth to which optimizers are nested", depth, 1, optim::kMaxOptimizerDepth);
    for (const OptimizerWrapper& wrapper : config.wrappers) {
      std::visit(std::ref(*this), wrapper);
      path += ".nested";
    }
    std::visit(std::ref(*this), config.core);
  }

  /// What Adam and Novograd share.
  void check_moments(const auto& config) const {
    check_not_negative(path + ".learning_rate", config.learning_rate);
    check_fraction(path + ".beta1", config.beta1);
    check_fraction(path + ".beta2", config.beta2);
    check_positive(path + ".epsilon", config.epsilon);
    check_not_negative(path + ".relative_decay", config.relative_decay);
    check_not_negative(path + ".absolute_decay", config.absolute_decay);
  }

  void operator()(const AdamConfig& adam) const {
    check_moments(adam);
    check_not_negative(path + ".l2_reg", adam.l2_reg);
    check_not_negative(path + ".non_matrix_l2_reg", adam.non_matrix_l2_reg);
    check_not_negative(path + ".non_matrix_learning_rate_factor", adam.non_matrix_learning_rate_factor);
    check_not_negative(path + ".clipping_magnitude", adam.clipping_magnitude);
    check_not_negative(path + ".gradient_clipping_magnitude", adam.gradient_clipping_magnitude);
  }

  void operator()(const SgdConfig& sgd) const {
    check_not_negative(path + ".learning_rate", sgd.learning_rate);
    check_not_negative(path + ".l2_reg", sgd.l2_reg);
  }

  void operator()(const NovogradConfig& novograd) const { check_moments(novograd); }

  void operator()(const CompositeOptimizerConfig& composite) const {
    check_not_negative(path + ".learning_rate_factor", composite.learning_rate_factor);
    require(!composite.nested.empty(), path + ".nested", "missing or empty", "a list of optimizers");
    int n_unsized = 0;
    for (size_t i = 0; i < composite.nested.size(); ++i) {
      const auto& [optimizer, n_params] = composite.nested[i];
      const std::string name = fmt::format("{}.nested[{}]", path, i);
      check_range("the number of nested optimizers", ++n_nested, 1, kMaxNestedOptimizers);
      require(n_params || ++n_unsized == 1, name + ".n_params_to_optimize", "missing",
              "given in all parts but one");
      check_range(name + ".n_params_to_optimize", n_params.value_or(0), 0, kMaxParams);
      OptimizerCheck{name, n_nested, depth, period}.check(optimizer);
    }
  }

  void operator()(const EmaConfig& ema) const { check_fraction(path + ".decay", ema.decay); }

  void operator()(const AverageConfig& average) const {
    check_range(path + ".n_samples", average.n_samples, 1, kMaxAverageSamples);
  }

  void operator()(const BatchedConfig& batched) {
    check_range(path + ".batch_size_multiplier", batched.batch_size_multiplier, 1, INT32_MAX / period);
    period *= batched.batch_size_multiplier;
  }

  void operator()(const LookaheadConfig& lookahead) const {
    require(lookahead.alpha >= 0 && lookahead.alpha <= 1, path + ".alpha", lookahead.alpha, "from 0 to 1");
    check_range(path + ".n_steps", lookahead.n_steps, 1, INT32_MAX);
  }

  void operator()(const ExponentialDecayConfig& decay) const {
    check_positive(path + ".decay_base", decay.decay_base);
    check_range(path + ".decay_interval", decay.decay_interval, 1, INT32_MAX);
    check_range(path + ".decay_start", decay.decay_start, 0, INT32_MAX);
    check_range(path + ".decay_end", decay.decay_end, 0, INT32_MAX);
  }
};

}  // namespace

void check_limits(const EncodingConfig& config) {
  int n_nested = 0;
  std::visit(EncodingCheck{"encoding", n_nested}, config);
}

void check_limits(const Config& config) {
  check_limits(config.encoding);
  check(config.network);
  check_enum("loss.otype", config.loss, Loss::kVariance);
  check_enum("precision", config.precision, Precision::kFp32);
  int n_nested = 0;
  OptimizerCheck{"optimizer", n_nested}.check(config.optimizer);
}

}  // namespace warpfuse::field
