#include "texture/encoder/water_filling.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpfuse::texture {
namespace {

constexpr float kBinsPerOctave = 4;
constexpr float kBinOfOne = 112;

template <class Function>
double sum_over(std::span<const float> shares, const Function& of_log_power) {
  double sum = 0;
  for (size_t bin = 0; bin < shares.size(); ++bin) {
    if (shares[bin] > 0)
      sum += shares[bin] * of_log_power((static_cast<float>(bin) - kBinOfOne) / kBinsPerOctave);
  }
  return sum;
}

}  // namespace

WaterFilling::WaterFilling(const Spectrum& spectrum, size_t components, bool is_local) {
  for (const Component& component : std::span(spectrum.fine).first(components)) {
    const std::span powers = is_local ? std::span(component.local_powers) : std::span(&component.power, 1);
    Shares& shares = of_components_.emplace_back();
    for (size_t i = 0; i < powers.size(); ++i) {
      const float bin =
          std::clamp(kBinsPerOctave * std::log2(powers[i] + 1e-30F) + kBinOfOne, 0.0F, kBins - 1.0F);
      shares[std::lround(bin)] += is_local ? spectrum.shares[i] : 1;
    }
    std::ranges::transform(of_all_, shares, of_all_.begin(), std::plus());
  }
}

double WaterFilling::bits(double level) const {
  return sum_over(of_all_, [&](double power) { return std::max(0.0, power - level) / 2; });
}

double WaterFilling::error(double level) const {
  return sum_over(of_all_, [&](double power) { return std::exp2(std::min(power, level)); });
}

double WaterFilling::worth(size_t component, double level) const {
  return sum_over(of_components_[component], [&](double power) {
    const double excess = std::max(0.0, power - level);
    return ((std::exp2(excess) - 1) * std::numbers::log2e - excess) / 2;
  });
}

double WaterFilling::level_for(double most_bits, double least_error, double lowest) const {
  double low = lowest, high = 10;
  for (int i = 0; i < 10; ++i) {
    const double level = (low + high) / 2;
    (bits(level) > most_bits || error(level) < least_error ? low : high) = level;
  }
  return high;
}

}  // namespace warpfuse::texture
