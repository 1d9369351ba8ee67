// Fields the slow and obvious way, one sample at a time. Shares neither formulas nor layouts with the
// product.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "warpfuse/field/config.h"

namespace warpfuse::field {

using Doubles = std::vector<double>;

class Float64Encoding {
 public:
  Float64Encoding(const EncodingConfig& config, int n_inputs);

  int n_features() const { return n_features_; }
  int64_t n_params() const { return n_params_; }

  Doubles forward(std::span<const float> params, std::span<const float> x) const;
  /// Adds to `d_params`, and returns the gradient of `x`.
  Doubles backward(std::span<const float> params, std::span<const float> x, const Doubles& d_features,
                   std::span<double> d_params) const;

 private:
  /// A part of one feature: `weight`, times parameter `param` if there is one. `slopes` are the weight's
  /// derivatives.
  struct Term {
    int feature;
    double weight;
    std::vector<std::pair<int, double>> slopes;
    int64_t param = -1;
  };
  struct Level {
    float scale;
    uint32_t resolution;
    int64_t first_entry;
    uint32_t n_entries;
    bool hashed;
  };

  std::vector<Term> terms(std::span<const float> x) const;
  std::vector<Term> terms(const IdentityConfig& identity, std::span<const float> x) const;
  std::vector<Term> terms(const OneBlobConfig& blob, std::span<const float> x) const;
  std::vector<Term> terms(const GridConfig& grid, std::span<const float> x) const;

  EncodingConfig config_;
  int n_features_;
  int64_t n_params_ = 0;
  std::vector<Level> levels_;
};

class Float64Model {
 public:
  struct Matrix {
    int rows;
    int cols;
    int64_t first_param;
  };
  struct Pass {
    std::vector<Doubles> layer_inputs;
    Doubles output;
    /// How near any ReLU came to its kink, relative to its layer's values and the root of the roundings
    /// behind it.
    double kink_margin;
  };

  Float64Model(const Config& config, int n_inputs, int n_outputs);

  const std::vector<Matrix>& matrices() const { return matrices_; }
  int64_t n_network_params() const { return n_network_params_; }
  int64_t n_params() const { return n_network_params_ + encoding_.n_params(); }

  Pass forward(std::span<const float> params, std::span<const float> x) const;
  /// Adds to `d_params`, and returns the gradient of `x`.
  Doubles backward(std::span<const float> params, std::span<const float> x, const Doubles& d_output,
                   std::span<double> d_params) const;

 private:
  Activation activation_of(size_t layer) const;

  Config config_;
  Float64Encoding encoding_;
  int n_outputs_;
  std::vector<Matrix> matrices_;
  int64_t n_network_params_ = 0;
};

/// What a loss divides the squared error by.
double float64_loss_divisor(Loss loss, double prediction);

}  // namespace warpfuse::field
