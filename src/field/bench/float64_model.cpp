#include "field/bench/float64_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfuse::field {
namespace {

int padded(int width) { return (width + 15) / 16 * 16; }

double quartic_kernel(double u) { return std::abs(u) < 1 ? 15.0 / 16 * std::pow(1 - u * u, 2) : 0; }

double quartic_integral(double u) {
  if (std::abs(u) >= 1) return u > 0 ? 1 : 0;
  return 0.5 + 15.0 / 16 * (u - 2 * std::pow(u, 3) / 3 + std::pow(u, 5) / 5);
}

double activated(Activation kind, double z) {
  if (kind == Activation::kSigmoid) return 1 / (1 + std::exp(-z));
  return kind == Activation::kReLU ? std::max(z, 0.0) : z;
}

double slope_at_result(Activation kind, double y) {
  if (kind == Activation::kSigmoid) return y * (1 - y);
  return kind == Activation::kReLU && y == 0 ? 0 : 1;
}

}  // namespace

Float64Encoding::Float64Encoding(const EncodingConfig& config, int n_inputs)
    : config_(config), n_features_(n_inputs) {
  if (const auto* blob = std::get_if<OneBlobConfig>(&config)) n_features_ *= blob->n_bins;
  const auto* grid = std::get_if<GridConfig>(&config);
  if (grid == nullptr) return;

  int64_t total = 0;
  for (int l = 0; l < grid->n_levels; ++l) {
    // Scales are defined in float32.
    const float scale = exp2f(static_cast<float>(l) * log2f(grid->per_level_scale)) *
                            static_cast<float>(grid->base_resolution) -
                        1;
    const auto resolution = static_cast<uint32_t>(std::ceil(scale)) + 1;
    const double dense = std::pow(resolution, n_inputs);
    const double cap = grid->type == GridType::kHash    ? std::pow(2, grid->log2_hashmap_size)
                       : grid->type == GridType::kTiled ? std::pow(grid->base_resolution, n_inputs)
                                                        : HUGE_VAL;
    const auto n_entries = static_cast<uint32_t>(std::min(8 * std::ceil(dense / 8), cap));
    levels_.push_back({scale, resolution, total, n_entries, grid->type == GridType::kHash && dense > cap});
    total += n_entries;
  }
  n_features_ = grid->n_levels * grid->n_features_per_level;
  n_params_ = total * grid->n_features_per_level;
}

auto Float64Encoding::terms(std::span<const float> x) const -> std::vector<Term> {
  return std::visit(
      [&](const auto& kind) -> std::vector<Term> {
        if constexpr (requires { this->terms(kind, x); }) return this->terms(kind, x);
        return {};
      },
      config_);
}

auto Float64Encoding::terms(const IdentityConfig& identity, std::span<const float> x) const
    -> std::vector<Term> {
  std::vector<Term> terms;
  terms.reserve(n_features_);
  for (int d = 0; d < n_features_; ++d)
    terms.push_back({d, double{x[d]} * identity.scale + identity.offset, {{d, identity.scale}}});
  return terms;
}

auto Float64Encoding::terms(const OneBlobConfig& blob, std::span<const float> x) const -> std::vector<Term> {
  std::vector<Term> terms;
  const int n = blob.n_bins;
  for (int feature = 0; feature < n_features_; ++feature) {
    const int d = feature / n;
    for (const double centre : {x[d] - 1.0, x[d] + 0.0, x[d] + 1.0}) {
      const double low = feature % n - centre * n;
      if (low <= -2 || low >= 1) continue;
      terms.push_back({feature,
                       quartic_integral(low + 1) - quartic_integral(low),
                       {{d, n * (quartic_kernel(low) - quartic_kernel(low + 1))}}});
    }
  }
  return terms;
}

auto Float64Encoding::terms(const GridConfig& grid, std::span<const float> x) const -> std::vector<Term> {
  constexpr uint32_t kPrimes[] = {1, 2654435761, 805459861, 3674653429, 2097192037, 1434869437, 2165219737};
  const bool nearest = grid.interpolation == Interpolation::kNearest;
  const bool smooth = grid.interpolation == Interpolation::kSmoothstep;
  std::vector<Term> terms;
  for (int l = 0; l < grid.n_levels; ++l) {
    const Level& level = levels_[l];
    for (int corner = 0; corner < (nearest ? 1 : 1 << x.size()); ++corner) {
      Term term{.weight = 1};
      uint32_t index = 0;
      uint32_t stride = 1;
      for (int d = 0; d < std::ssize(x); ++d, stride *= level.resolution) {
        // So are positions, which decide the cell.
        const double position = std::fmaf(x[d], level.scale, 0.5F);
        const int side = corner >> d & 1;
        const auto vertex = static_cast<uint32_t>(static_cast<int64_t>(std::floor(position)) + side);
        index = level.hashed ? index ^ vertex * kPrimes[d] : index + vertex * stride;
        if (nearest) continue;
        const double t = position - std::floor(position);
        const double far = smooth ? 3 * t * t - 2 * t * t * t : t;
        const double factor = side == 1 ? far : 1 - far;
        for (auto& slope : term.slopes) slope.second *= factor;
        term.slopes.emplace_back(
            d, term.weight * (2 * side - 1) * (smooth ? 6 * t - 6 * t * t : 1) * level.scale);
        term.weight *= factor;
      }
      for (int f = 0; f < grid.n_features_per_level; ++f) {
        term.feature = l * grid.n_features_per_level + f;
        term.param = (level.first_entry + index % level.n_entries) * grid.n_features_per_level + f;
        terms.push_back(term);
      }
    }
  }
  return terms;
}

Doubles Float64Encoding::forward(std::span<const float> params, std::span<const float> x) const {
  Doubles features(n_features_);
  for (const Term& term : terms(x))
    features[term.feature] += term.weight * (term.param < 0 ? 1 : params[term.param]);
  return features;
}

Doubles Float64Encoding::backward(std::span<const float> params, std::span<const float> x,
                                  const Doubles& d_features, std::span<double> d_params) const {
  Doubles d_x(x.size());
  for (const Term& term : terms(x)) {
    const double gradient = d_features[term.feature];
    if (term.param >= 0) d_params[term.param] += gradient * term.weight;
    for (const auto& [d, slope] : term.slopes)
      d_x[d] += gradient * slope * (term.param < 0 ? 1 : params[term.param]);
  }
  return d_x;
}

Float64Model::Float64Model(const Config& config, int n_inputs, int n_outputs)
    : config_(config), encoding_(config.encoding, n_inputs), n_outputs_(n_outputs) {
  std::vector<int> widths(config.network.n_hidden_layers + 2, config.network.n_neurons);
  widths.front() = padded(encoding_.n_features());
  widths.back() = padded(n_outputs);
  for (size_t i = 1; i < widths.size(); ++i) {
    matrices_.push_back({widths[i], widths[i - 1], n_network_params_});
    n_network_params_ += int64_t{widths[i]} * widths[i - 1];
  }
}

Activation Float64Model::activation_of(size_t layer) const {
  return layer + 1 < matrices_.size() ? config_.network.activation : config_.network.output_activation;
}

auto Float64Model::forward(std::span<const float> params, std::span<const float> x) const -> Pass {
  Pass pass{.output = encoding_.forward(params.subspan(n_network_params_), x), .kink_margin = HUGE_VAL};
  pass.output.resize(matrices_[0].cols, std::holds_alternative<GridConfig>(config_.encoding) ? 0 : 1);
  for (size_t layer = 0; layer < matrices_.size(); ++layer) {
    const auto [rows, cols, first] = matrices_[layer];
    const Doubles& input = pass.layer_inputs.emplace_back(pass.output);
    Doubles z(rows);
    for (int64_t r = 0; r < rows; ++r)
      z[r] = std::transform_reduce(input.begin(), input.end(), &params[first + r * cols], 0.0);
    const double typical = std::sqrt(std::inner_product(z.begin(), z.end(), z.begin(), 0.0) / rows);
    if (layer + 1 == matrices_.size()) z.resize(n_outputs_);
    for (double& value : z) {
      if (activation_of(layer) == Activation::kReLU) {
        pass.kink_margin = std::min(pass.kink_margin, std::abs(value) / (typical * std::sqrt(layer + 1)));
      }
      value = activated(activation_of(layer), value);
    }
    pass.output = z;
  }
  return pass;
}

Doubles Float64Model::backward(std::span<const float> params, std::span<const float> x,
                               const Doubles& d_output, std::span<double> d_params) const {
  const Pass pass = forward(params, x);
  Doubles gradient = d_output;
  for (size_t layer = matrices_.size(); layer-- > 0;) {
    const auto [rows, cols, first] = matrices_[layer];
    const Doubles& result = layer + 1 < matrices_.size() ? pass.layer_inputs[layer + 1] : pass.output;
    Doubles d_input(cols);
    for (int64_t r = 0; r < std::ssize(gradient); ++r) {
      const double d_z = gradient[r] * slope_at_result(activation_of(layer), result[r]);
      for (int c = 0; c < cols; ++c) {
        d_params[first + r * cols + c] += d_z * pass.layer_inputs[layer][c];
        d_input[c] += d_z * params[first + r * cols + c];
      }
    }
    gradient = d_input;
  }
  return encoding_.backward(params.subspan(n_network_params_), x, gradient,
                            d_params.subspan(n_network_params_));
}

double float64_loss_divisor(Loss loss, double prediction) {
  return loss == Loss::kRelativeL2 ? prediction * prediction + 0.01 : 1;
}

}  // namespace warpfuse::field
