#include "field/bench/float64_loss.h"

#include <cmath>
#include <utility>

namespace warpfuse::field {
namespace {

double luminance(std::span<const double> p) {
  const auto of_colour = [](const double* rgb) { return 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]; };
  return of_colour(p.data()) + (p.size() >= 6 ? of_colour(&p[3]) : 0);
}

/// The value and the gradient, before the division by `pdf`.
std::pair<double, double> term(Loss loss, std::span<const double> prediction, double p, double t,
                               double pdf) {
  const double d = p - t;
  const auto squared = [&](double divisor) { return std::pair(d * d / divisor, 2 * d / divisor); };
  const auto absolute = [&](double divisor) {
    return std::pair(std::abs(d) / divisor, (d < 0 ? -1 : 1) / divisor);
  };
  switch (loss) {
    case Loss::kL2: return squared(1);
    case Loss::kRelativeL2: return squared(p * p + 0.01);
    case Loss::kRelativeL2Luminance: return squared(std::pow(luminance(prediction), 2) + 0.01);
    case Loss::kL1: return absolute(1);
    case Loss::kRelativeL1: return absolute(std::abs(p) + 0.01);
    case Loss::kMape: return absolute(std::abs(t) + 0.01);
    case Loss::kSmape: return absolute((std::abs(p) + std::abs(t)) / 2 + 0.01);
    case Loss::kCrossEntropy: return {-t * std::log(p), -t / p};
    case Loss::kVariance: return {t * t * (1 / p - 1 / pdf), -t * t / (p * p)};
  }
  return {NAN, NAN};
}

}  // namespace

double float64_loss(Loss loss, std::span<const double> prediction, std::span<const float> target,
                    std::span<const float> pdf, std::span<double> d_prediction) {
  double sum = 0;
  for (size_t i = 0; i < prediction.size(); ++i) {
    const double density = pdf.empty() ? 1 : pdf[i];
    const auto [value, gradient] = term(loss, prediction, prediction[i], target[i], density);
    sum += value / density;
    d_prediction[i] += gradient / density;
  }
  return sum;
}

}  // namespace warpfuse::field
