// Fields the slow and obvious way, one sample at a time. Shares neither formulas nor layouts with the
// product.
#pragma once

#include <random>

#include "field/bench/float64_encoding.h"
#include "warpfuse/field/config.h"

namespace warpfuse::field {

using Doubles = std::vector<double>;

class Float64Model {
 public:
  struct Layer {
    int64_t n_weights() const { return int64_t{rows} * cols; }

    int rows;
    int cols;
    int n_used_rows;
    Activation activation;
    int64_t first_weight;
    int64_t first_bias = 0;
    int n_biases = 0;
  };
  struct Pass {
    // For each layer: what it multiplies, and what it activates.
    std::vector<Jets> inputs;
    std::vector<Jets> sums;
    Doubles output;
    Doubles output_tangent;
  };
  struct Gradients {
    Doubles d_input;
    Doubles dd_output;
  };

  Float64Model(const Config& config, int n_inputs, int n_outputs);
  /// An encoding on its own, as a model with no layers.
  Float64Model(const EncodingConfig& config, int n_inputs);

  int n_inputs() const { return n_inputs_; }
  int n_outputs() const { return n_outputs_; }
  const std::vector<Layer>& layers() const { return layers_; }
  int64_t n_network_params() const { return n_network_params_; }
  int64_t n_params() const { return n_network_params_ + encoding_.n_params(); }

  void set_max_level(double fraction) { max_level_ = fraction; }

  /// A copy that spoils each number that a back end would store, by a random part of up to `rounding`. How
  /// far its answers stray tells how much a model magnifies rounding errors.
  Float64Model noisy(double rounding) const;

  Pass forward(std::span<const float> params, std::span<const float> x) const;
  /// As Model::backward or, given `dd_input`, as Model::double_backward. Adds to as many of the parameters'
  /// gradients as `d_params` has room for.
  Gradients backward(std::span<const float> params, std::span<const float> x,
                     std::span<const double> d_output, std::span<double> d_params,
                     std::span<const float> dd_input = {}) const;

 private:
  Traces encode(const Traces& x, const ReadParam& param) const;
  Pass run_layers(std::span<const float> params, const Traces& features) const;
  Curve activation(Activation kind, double x) const;
  double noise() const;
  Jet stored(Jet number) const { return {number.value * (1 + noise()), number.tangent * (1 + noise())}; }

  Float64Encoding encoding_;
  int n_inputs_;
  int n_outputs_;
  std::vector<Layer> layers_;
  int64_t n_network_params_ = 0;
  double max_level_ = 1;
  double rounding_ = 0;
  mutable std::minstd_rand random_;
};

/// Whether it is made of straight lines.
inline bool has_straight_pieces(Activation kind) {
  return kind == Activation::kNone || kind == Activation::kReLU || kind == Activation::kLeakyReLU;
}

}  // namespace warpfuse::field
