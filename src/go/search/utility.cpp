#include "go/search/utility.h"

#include <array>
#include <numbers>

namespace warpfuse::go {
namespace {

constexpr double kPerRadian = 2 / std::numbers::pi;

/// Over x / (1 + x) of the mean and of the deviation, which covers all of both and is finest near 0.
class SaturationTable {
 public:
  SaturationTable() {
    for (int i = 0; i <= kMeans; ++i) {
      for (int j = 0; j <= kDeviations; ++j)
        values_[i][j] = integrate(stretched(i, kMeans), stretched(j, kDeviations));
    }
  }

  double at(double mean, double deviation) const {
    const double x = kMeans * mean / (1 + mean), y = kDeviations * deviation / (1 + deviation);
    const int i = std::min(static_cast<int>(x), kMeans - 1),
              j = std::min(static_cast<int>(y), kDeviations - 1);
    const auto along = [&](int row) {
      return values_[row][j] + (y - j) * (values_[row][j + 1] - values_[row][j]);
    };
    return along(i) + (x - i) * (along(i + 1) - along(i));
  }

 private:
  static constexpr int kMeans = 64;
  static constexpr int kDeviations = 32;

  static double stretched(int index, int count) { return index / (count - index + 1e-3); }

  static double integrate(double mean, double deviation) {
    double sum = 0, total = 0;
    for (int step = -100; step <= 100; ++step) {
      const double z = step / 20.0, density = std::exp(-z * z / 2);
      sum += density * std::atan(mean + z * deviation);
      total += density;
    }
    return kPerRadian * sum / total;
  }

  std::array<std::array<double, kDeviations + 1>, kMeans + 1> values_;
};

}  // namespace

double expected_saturation(double mean, double deviation) {
  static const SaturationTable table;
  return std::copysign(table.at(std::abs(mean), deviation), mean);
}

Utility::Utility(const SearchParams& params, int points, double expected_score)
    : params_(params),
      static_scale_(2 * std::sqrt(points)),
      dynamic_scale_(params.score_centre_scale * std::sqrt(points)) {
  centre_ = expected_score -
            std::clamp(expected_score * params.score_centre_zero_weight, -dynamic_scale_, dynamic_scale_);
}

double Utility::of_score(double mean, double deviation) const {
  return params_.static_score_utility * expected_saturation(mean / static_scale_, deviation / static_scale_) +
         params_.dynamic_score_utility *
             expected_saturation((mean - centre_) / dynamic_scale_, deviation / dynamic_scale_);
}

double Utility::gain(const Outcome& outcome, double points) const {
  if (points == 0) return 0;
  const double deviation = outcome.score_deviation();
  return of_score(outcome.score + points, deviation) - of_score(outcome.score, deviation);
}

double Utility::weight_of(const NetOutput& output) const {
  if (!params_.weighs_uncertainty || output.value_error == kAbsent) return 1;
  const auto slope = [](double score, double scale) {
    return kPerRadian * scale / (scale * scale + score * score);
  };
  const double per_point =
      params_.static_score_utility * slope(output.outcome.score, static_scale_) +
      params_.dynamic_score_utility * slope(output.outcome.score - centre_, dynamic_scale_);
  const double doubt = std::pow(params_.win_utility * output.value_error + per_point * output.score_error,
                                params_.uncertainty_exponent);
  return 1 / (doubt / params_.uncertainty_coefficient + 1 / params_.uncertainty_max_weight);
}

}  // namespace warpfuse::go
