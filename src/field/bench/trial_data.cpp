#include "field/bench/trial_data.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace warpfuse::field {
namespace {

/// The root mean square that a layer's sums are given. A smaller one keeps exponentials tame, and outputs
/// that a loss divides by away from zero.
double spread_of(const Float64Model& model, size_t layer) {
  const Activation kind = model.layers()[layer].activation;
  const bool is_last = layer + 1 == model.layers().size();
  return kind == Activation::kExponential || (is_last && kind == Activation::kSigmoid) ? 0.5 : 1;
}

double sum_of_squares(const Jets& numbers) {
  double sum = 0;
  for (const Jet& number : numbers) sum += number.value * number.value;
  return sum;
}

void truncate_to(Precision precision, std::span<float> values) {
  if (precision == Precision::kFp32) return;
  const auto dropped = static_cast<uint32_t>(0x1p24 * rounding_of(precision)) - 1;
  for (float& value : values) value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~dropped);
}

/// Relative to the size of a sum's terms, and to the root of the number of roundings behind it.
double margin_of(const Float64Model& model, const Floats& params, const Floats& x) {
  constexpr double kMostSpreads = 6;
  const Float64Model::Pass pass = model.forward(params, x);
  double margin = HUGE_VAL;
  for (size_t i = 0; i < model.layers().size(); ++i) {
    const Float64Model::Layer& layer = model.layers()[i];
    double square_of_terms = 0;
    for (int c = 0; c < layer.cols; ++c)
      square_of_terms += std::pow(pass.inputs[i][c].value * params[layer.first_weight + c], 2);
    const double square = std::max(square_of_terms, sum_of_squares(pass.sums[i]) / layer.n_used_rows);
    const double size = std::sqrt(square * static_cast<double>(i + 1));
    for (const Jet& sum : pass.sums[i]) {
      if (!has_straight_pieces(layer.activation)) {
        if (std::abs(sum.value) > kMostSpreads * spread_of(model, i)) return 0;
      } else if (layer.activation != Activation::kNone && size > 0) {
        margin = std::min(margin, std::abs(sum.value) / size);
      }
    }
  }
  return margin;
}

}  // namespace

Floats uniform(std::mt19937& random, int64_t count, float low, float high) {
  Floats values(count);
  for (float& value : values) value = low + (high - low) * static_cast<float>(random() >> 8) * 0x1p-24F;
  return values;
}

double rounding_of(Precision precision) {
  return precision == Precision::kBf16 ? 0x1p-8 : precision == Precision::kFp16 ? 0x1p-11 : 0x1p-20;
}

Floats lively_params(const Float64Model& model, Precision precision, std::mt19937& random, float overshoot) {
  constexpr int kProbes = 16;
  constexpr double kMostGain = 4;  // for a layer whose inputs are nearly all dead
  Floats params = uniform(random, model.n_params(), -1, 1);
  for (size_t i = 0; i < model.layers().size(); ++i) {
    const Float64Model::Layer& layer = model.layers()[i];
    const auto biases = std::span(params).subspan(layer.first_bias, layer.n_biases);
    const double spread = spread_of(model, i);
    std::ranges::fill(biases, 0);
    double square = 0;
    for (int probe = 0; probe < kProbes; ++probe) {
      const Floats x = uniform(random, model.n_inputs(), -overshoot, 1 + overshoot);
      square += sum_of_squares(model.forward(params, x).sums[i]) / (kProbes * layer.n_used_rows);
    }
    const auto gain = static_cast<float>(std::min(spread / std::sqrt(square), kMostGain));
    for (float& weight : std::span(params).subspan(layer.first_weight, layer.n_weights())) weight *= gain;
    const auto bound = static_cast<float>(spread / 2);
    std::ranges::copy(uniform(random, layer.n_biases, -bound, bound), biases.begin());
  }
  truncate_to(precision, params);
  return params;
}

SmoothInputs smooth_inputs(const Float64Model& model, const Floats& params, Precision precision,
                           std::mt19937& random, size_t count, float overshoot) {
  constexpr double kAmple = 8;
  constexpr size_t kMostDrawsEach = 48;
  std::multimap<double, Floats> best;
  for (size_t draw = 0; draw < kMostDrawsEach * count; ++draw) {
    const Floats x = uniform(random, model.n_inputs(), -overshoot, 1 + overshoot);
    best.emplace(margin_of(model, params, x) / rounding_of(precision), x);
    if (best.size() > count) best.erase(best.begin());
    if (best.size() == count && best.begin()->first >= kAmple) break;
  }
  SmoothInputs inputs{.margin = best.begin()->first};
  for (const auto& [margin, x] : best) inputs.values.insert(inputs.values.end(), x.begin(), x.end());
  return inputs;
}

}  // namespace warpfuse::field
