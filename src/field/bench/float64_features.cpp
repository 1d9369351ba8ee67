#include "field/bench/float64_features.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpfuse::field {
namespace {

using std::numbers::pi;

Traced fraction(const Traced& x) { return x - std::floor(x.jet.value); }

Traced sine(const Traced& x) {
  return x.through({std::sin(x.jet.value), std::cos(x.jet.value), -std::sin(x.jet.value)});
}

Traced power(const Traced& x, int exponent) { return exponent == 0 ? 1 : x * power(x, exponent - 1); }

double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

/// The integral of 15/16 (1 - u^2)^2 from -1 to `u`.
Traced quartic_integral(const Traced& u) {
  if (std::abs(u.jet.value) >= 1) return u.jet.value > 0 ? 1 : 0;
  return 0.5 + 15.0 / 16 * (u - 2.0 / 3 * power(u, 3) + 0.2 * power(u, 5));
}

/// The m-th derivative of Legendre's polynomial of degree l, from Rodrigues' formula.
Traced legendre_derivative(int l, int m, const Traced& z) {
  Traced sum;
  for (int k = 0; l - 2 * k >= m; ++k) {
    const double divisor = std::exp2(l) * factorial(k) * factorial(l - k) * factorial(l - 2 * k - m);
    sum = sum + std::pow(-1, k) * factorial(2 * l - 2 * k) / divisor * power(z, l - 2 * k - m);
  }
  return sum;
}

}  // namespace

Traces float64_features(const IdentityConfig& identity, std::span<const Traced> x) {
  Traces features;
  for (const Traced& input : x) features.push_back(input * identity.scale + identity.offset);
  return features;
}

Traces float64_features(const OneBlobConfig& blob, std::span<const Traced> x) {
  Traces features;
  for (const Traced& input : x) {
    for (int bin = 0; bin < blob.n_bins; ++bin) {
      Traced& mass = features.emplace_back();
      for (const double shift : {-1, 0, 1}) {
        const bool is_in_reach = std::abs((input.jet.value + shift) * blob.n_bins - bin) <= 2;
        if (!is_in_reach) continue;
        const Traced left = bin - (input + shift) * blob.n_bins;
        mass = mass + quartic_integral(left + 1) - quartic_integral(left);
      }
    }
  }
  return features;
}

Traces float64_features(const FrequencyConfig& waves, std::span<const Traced> x) {
  Traces features;
  for (const Traced& input : x) {
    for (int k = 0; k < waves.n_frequencies; ++k) {
      const Traced angle = 2 * pi * fraction(std::exp2(k - 1) * input);
      features.insert(features.end(), {sine(angle), sine(angle + pi / 2)});
    }
  }
  return features;
}

Traces float64_features(const TriangleWaveConfig& waves, std::span<const Traced> x) {
  Traces features;
  for (const Traced& input : x) {
    for (int k = 0; k < waves.n_frequencies; ++k) {
      const Traced offset = fraction(fraction(std::exp2(k - 1) * input) + k / 4.0) - 0.5;
      features.push_back((offset.jet.value < 0 ? -4 : 4) * offset - 1);
    }
  }
  return features;
}

Traces float64_features(const SphericalHarmonicsConfig& harmonics, std::span<const Traced> x) {
  const Traced direction[] = {2 * x[0] - 1, 2 * x[1] - 1, 2 * x[2] - 1};
  Traces features(harmonics.degree * harmonics.degree);
  Traced real = 1;  // of (x + iy)^m
  Traced imaginary = 0;
  for (int m = 0; m < harmonics.degree; ++m) {
    for (int l = m; l < harmonics.degree; ++l) {
      const double norm = (m == 0 ? 1 : 2) * (2 * l + 1) / (4 * pi) * factorial(l - m) / factorial(l + m);
      const Traced polar = std::pow(-1, m) * std::sqrt(norm) * legendre_derivative(l, m, direction[2]);
      features[l * l + l - m] = polar * imaginary;
      features[l * l + l + m] = polar * real;
    }
    const Traced next_real = real * direction[0] - imaginary * direction[1];
    imaginary = real * direction[1] + imaginary * direction[0];
    real = next_real;
  }
  return features;
}

Float64Grid::Float64Grid(const GridConfig& config, int n_inputs, int64_t first_param) : config_(config) {
  for (int l = 0; l < config.n_levels; ++l) {
    // Scales are defined in float32.
    const float growth = exp2f(static_cast<float>(l) * log2f(config.per_level_scale));
    const float scale = growth * static_cast<float>(config.base_resolution) - 1;
    const auto resolution = static_cast<uint32_t>(std::ceil(scale)) + 1;
    const double dense = std::pow(resolution, n_inputs);
    const double cap = config.type == GridType::kHash    ? std::pow(2, config.log2_hashmap_size)
                       : config.type == GridType::kTiled ? std::pow(config.base_resolution, n_inputs)
                                                         : HUGE_VAL;
    const auto n_entries = static_cast<uint32_t>(std::min(8 * std::ceil(dense / 8), cap));
    levels_.push_back({scale, resolution, first_param + n_params_, n_entries,
                       config.type == GridType::kHash && dense > cap});
    n_params_ += int64_t{n_entries} * config.n_features_per_level;
  }
}

Traces Float64Grid::features(std::span<const Traced> x, const ReadParam& param, double max_level) const {
  Traces features(config_.n_levels * config_.n_features_per_level);
  for (int l = 0; l < config_.n_levels && l < max_level * config_.n_levels + 1e-3; ++l) {
    interpolate(levels_[l], x, param, &features[l * config_.n_features_per_level]);
  }
  return features;
}

void Float64Grid::interpolate(const Level& level, std::span<const Traced> x, const ReadParam& param,
                              Traced* features) const {
  constexpr uint32_t kPrimes[] = {1, 2654435761, 805459861, 3674653429, 2097192037, 1434869437, 2165219737};
  const bool nearest = config_.interpolation == Interpolation::kNearest;
  std::vector<int64_t> cell;
  Traces far_weights;
  for (const Traced& input : x) {
    // So are positions, which decide the cell.
    const double position = std::fmaf(static_cast<float>(input.jet.value), level.scale, 0.5F);
    const Traced t = fraction(input.through({position, level.scale}));
    cell.push_back(static_cast<int64_t>(std::floor(position)));
    far_weights.push_back(config_.interpolation == Interpolation::kLinear ? t : 3 * t * t - 2 * t * t * t);
  }
  for (int corner = 0; corner < (nearest ? 1 : 1 << x.size()); ++corner) {
    Traced weight = 1;
    uint32_t index = 0;
    uint32_t stride = 1;
    for (size_t d = 0; d < x.size(); ++d, stride *= level.resolution) {
      const int side = corner >> d & 1;
      const auto vertex = static_cast<uint32_t>(cell[d] + side);
      index = level.hashed ? index ^ vertex * kPrimes[d] : index + vertex * stride;
      if (!nearest) weight = weight * (side == 1 ? far_weights[d] : 1 - far_weights[d]);
    }
    const int64_t first = level.first_param + int64_t{index % level.n_entries} * config_.n_features_per_level;
    for (int f = 0; f < config_.n_features_per_level; ++f)
      features[f] = features[f] + weight * param(first + f);
  }
}

}  // namespace warpfuse::field
