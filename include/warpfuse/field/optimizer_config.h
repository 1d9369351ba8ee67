// The settings of each optimizer, with the names and defaults of tiny-cuda-nn's JSON configs.
// docs/optimizers.md gives their formulas. "Matrix" parameters are the network's weights and biases; the
// others are the encoding's.
#pragma once

#include <optional>
#include <variant>
#include <vector>

namespace warpfuse::field {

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
  float clipping_magnitude = 0;           ///< Bound on each parameter; 0 means none.
  float gradient_clipping_magnitude = 0;  ///< Bound on each gradient; 0 means none.
  bool skip_zero_grad_non_matrix_params = true;
  bool optimize_matrix_params = true;
  bool optimize_non_matrix_params = true;
  bool adabound = false;

  bool operator==(const AdamConfig&) const = default;
};

struct SgdConfig {
  float learning_rate = 1e-3F;
  float l2_reg = 1e-8F;

  bool operator==(const SgdConfig&) const = default;
};

struct NovogradConfig {
  float learning_rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float relative_decay = 0;
  float absolute_decay = 0;
  /// As in tiny-cuda-nn, a tensor's squared norm has all earlier ones added to it, so that steps shrink over
  /// time. Without this it is the published method.
  bool cumulative_norms = true;

  bool operator==(const NovogradConfig&) const = default;
};

struct NestedOptimizer;

/// Gives consecutive runs of the parameters an optimizer each.
struct CompositeOptimizerConfig {
  std::vector<NestedOptimizer> nested;
  /// Multiplies the learning rate of each of them.
  float learning_rate_factor = 1;

  bool operator==(const CompositeOptimizerConfig& other) const;
};

struct EmaConfig {
  float decay = 0.99F;

  bool operator==(const EmaConfig&) const = default;
};

struct AverageConfig {
  int n_samples = 128;

  bool operator==(const AverageConfig&) const = default;
};

struct BatchedConfig {
  int batch_size_multiplier = 16;

  bool operator==(const BatchedConfig&) const = default;
};

struct LookaheadConfig {
  float alpha = 0.5F;
  int n_steps = 16;

  bool operator==(const LookaheadConfig&) const = default;
};

struct ExponentialDecayConfig {
  float decay_base = 0.1F;
  int decay_interval = 10'000;
  int decay_start = 10'000;
  int decay_end = 10'000'000;

  bool operator==(const ExponentialDecayConfig&) const = default;
};

using OptimizerCore = std::variant<AdamConfig, SgdConfig, NovogradConfig, CompositeOptimizerConfig>;
using OptimizerWrapper =
    std::variant<EmaConfig, AverageConfig, BatchedConfig, LookaheadConfig, ExponentialDecayConfig>;

/// `{AdamConfig{...}}` is plain Adam, and `{AdamConfig{...}, {EmaConfig{}, ExponentialDecayConfig{}}}` is
/// what JSON writes as an EMA, with an ExponentialDecay nested in it, with Adam nested in that.
struct OptimizerConfig {
  OptimizerCore core;
  /// Outermost first.
  std::vector<OptimizerWrapper> wrappers = {};

  /// The core's; for a composite, its factor.
  float learning_rate() const;
  void set_learning_rate(float rate);

  bool operator==(const OptimizerConfig&) const = default;
};

struct NestedOptimizer {
  OptimizerConfig optimizer;
  /// One part of a composite may leave this out, and takes as many parameters as the others leave.
  std::optional<int> n_params_to_optimize = {};

  bool operator==(const NestedOptimizer&) const = default;
};

inline bool CompositeOptimizerConfig::operator==(const CompositeOptimizerConfig& other) const {
  return nested == other.nested && learning_rate_factor == other.learning_rate_factor;
}

}  // namespace warpfuse::field
