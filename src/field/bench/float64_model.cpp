#include "field/bench/float64_model.h"

#include <cmath>
#include <numeric>

namespace warpfuse::field {
namespace {

int padded(int width) { return (width + 15) / 16 * 16; }

Curve sigmoid(double x) {
  const double y = 1 / (1 + std::exp(-x));
  return {y, y * (1 - y), y * (1 - y) * (1 - 2 * y)};
}

Curve exact_activation(Activation kind, double x) {
  switch (kind) {
    case Activation::kNone: return {x, 1};
    case Activation::kReLU: return x > 0 ? Curve{x, 1} : Curve{0, 0};
    case Activation::kLeakyReLU: return x > 0 ? Curve{x, 1} : Curve{0.01 * x, 0.01};
    case Activation::kSigmoid: return sigmoid(x);
    case Activation::kExponential: return {std::exp(x), std::exp(x), std::exp(x)};
    case Activation::kSine: return {std::sin(x), std::cos(x), -std::sin(x)};
    case Activation::kSiLU: {
      const Curve gate = sigmoid(x);
      return {x * gate.value, gate.value + x * gate.slope, 2 * gate.slope + x * gate.curvature};
    }
    case Activation::kSquareplus: {
      const double root = std::sqrt(100 * x * x + 4);
      return {(10 * x + root) / 20, 0.5 + 5 * x / root, 20 / (root * root * root)};
    }
    case Activation::kSoftplus: {
      const Curve step = sigmoid(10 * x);
      return {x > 10 ? x : std::log1p(std::exp(10 * x)) / 10, step.value, 10 * step.slope};
    }
    case Activation::kTanh: {
      const double y = std::tanh(x);
      return {y, 1 - y * y, -2 * y * (1 - y * y)};
    }
  }
  return {NAN, NAN, NAN};
}

}  // namespace

Float64Model::Float64Model(const EncodingConfig& config, int n_inputs)
    : encoding_(config, n_inputs), n_inputs_(n_inputs), n_outputs_(encoding_.n_features()) {}

Float64Model::Float64Model(const Config& config, int n_inputs, int n_outputs)
    : encoding_(config.encoding, n_inputs), n_inputs_(n_inputs), n_outputs_(n_outputs) {
  const NetworkConfig& network = config.network;
  int cols = padded(encoding_.n_features());
  for (int i = 0; i < network.n_hidden_layers; ++i, cols = network.n_neurons)
    layers_.push_back({network.n_neurons, cols, network.n_neurons, network.activation});
  layers_.push_back({padded(n_outputs), cols, n_outputs, network.output_activation});

  for (Layer& layer : layers_) {
    layer.first_weight = n_network_params_;
    n_network_params_ += layer.n_weights();
  }
  for (Layer& layer : layers_) {
    layer.first_bias = n_network_params_;
    layer.n_biases = network.bias ? layer.rows : 0;
    n_network_params_ += layer.n_biases;
  }
}

Float64Model Float64Model::noisy(double rounding) const {
  Float64Model copy = *this;
  copy.rounding_ = rounding;
  return copy;
}

double Float64Model::noise() const {
  return rounding_ == 0 ? 0 : rounding_ * (static_cast<double>(random_()) * 0x1p-30 - 1);
}

/// A curved activation's errors do not shrink with it: it is approximated, and its slope may be worked out
/// from its rounded result.
Curve Float64Model::activation(Activation kind, double x) const {
  const Curve curve = exact_activation(kind, x);
  if (has_straight_pieces(kind)) return curve;
  return {curve.value + noise() / 4, curve.slope + noise() / 4, curve.curvature + noise() / 4};
}

Traces Float64Model::encode(const Traces& x, const ReadParam& param) const {
  return encoding_.features(x, param, max_level_, layers_.empty() ? n_outputs_ : layers_[0].cols);
}

auto Float64Model::run_layers(std::span<const float> params, const Traces& features) const -> Pass {
  Pass pass;
  Jets values;
  for (const Traced& feature : features) values.push_back(stored(feature.jet));
  for (const Layer& layer : layers_) {
    const Jets& input = pass.inputs.emplace_back(std::move(values));
    Jets& sums = pass.sums.emplace_back(layer.n_used_rows);
    values = Jets(layer.n_used_rows);
    for (int64_t r = 0; r < layer.n_used_rows; ++r) {
      const Jet bias{layer.n_biases > 0 ? params[layer.first_bias + r] : 0};
      const float* weights = &params[layer.first_weight + r * layer.cols];
      sums[r] = std::transform_reduce(input.begin(), input.end(), weights, bias);
      if (!has_straight_pieces(layer.activation)) sums[r] = stored(sums[r]);
      values[r] = stored(activation(layer.activation, sums[r].value).value_at(sums[r]));
    }
  }
  for (const Jet& value : values) {
    pass.output.push_back(value.value);
    pass.output_tangent.push_back(value.tangent);
  }
  return pass;
}

auto Float64Model::forward(std::span<const float> params, std::span<const float> x) const -> Pass {
  const auto param = [&](int64_t i) { return Traced(params[n_network_params_ + i]); };
  return run_layers(params, encode({x.begin(), x.end()}, param));
}

// sum(d_input * dd_input) is the derivative of sum(output * d_output) as the input moves along dd_input. So
// its gradients are the tangents of the ordinary ones.
auto Float64Model::backward(std::span<const float> params, std::span<const float> x,
                            std::span<const double> d_output, std::span<double> d_params,
                            std::span<const float> dd_input) const -> Gradients {
  const auto wanted = dd_input.empty() ? &Jet::value : &Jet::tangent;
  const auto add_gradient = [&](int64_t param, Jet gradient) {
    if (param < std::ssize(d_params)) d_params[param] += gradient.*wanted;
  };

  Tape tape;
  Traces input;
  for (size_t d = 0; d < x.size(); ++d)
    input.emplace_back(Jet{x[d], dd_input.empty() ? 0 : dd_input[d]}, &tape);
  std::vector<std::pair<int64_t, int>> reads;
  const Traces features = encode(input, [&](int64_t i) {
    const Traced param({params[n_network_params_ + i]}, &tape);
    reads.emplace_back(n_network_params_ + i, param.step);
    return param;
  });
  const Pass pass = run_layers(params, features);

  Jets gradient;
  for (const double given : d_output) gradient.push_back({given});
  for (size_t i = layers_.size(); i-- > 0;) {
    const Layer& layer = layers_[i];
    Jets d_input(layer.cols);
    for (int64_t r = 0; r < layer.n_used_rows; ++r) {
      const Jet sum = pass.sums[i][r];
      const Jet d_sum = stored(gradient[r] * activation(layer.activation, sum.value).slope_at(sum));
      if (layer.n_biases > 0) add_gradient(layer.first_bias + r, d_sum);
      const int64_t first = layer.first_weight + r * layer.cols;
      for (int c = 0; c < layer.cols; ++c) {
        add_gradient(first + c, d_sum * pass.inputs[i][c]);
        d_input[c] += d_sum * params[first + c];
      }
    }
    gradient = std::move(d_input);
  }

  for (size_t i = 0; i < features.size(); ++i) {
    if (features[i].tape != nullptr) tape.gradient(features[i].step) += stored(gradient[i]);
  }
  tape.rewind();
  for (const auto& [param, step] : reads) add_gradient(param, tape.gradient(step));
  Gradients gradients{.dd_output = pass.output_tangent};
  for (const Traced& coordinate : input) gradients.d_input.push_back(tape.gradient(coordinate.step).*wanted);
  return gradients;
}

}  // namespace warpfuse::field
