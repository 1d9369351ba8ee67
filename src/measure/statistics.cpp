#include "measure/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace warpfuse::measure {
namespace {

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(values.size() - 1);
}

std::vector<double> logs_of(std::span<const double> values) {
  std::vector<double> logs;
  for (const double value : values) logs.push_back(std::log(value));
  return logs;
}

/// The standard deviation of a series' noise, from the steps between neighbours, which neither drift nor a
/// few outliers can move.
double step_noise(std::span<const double> series) {
  constexpr double kMedianStepOfUnitNormals = 0.954;
  std::vector<double> steps;
  for (size_t i = 1; i < series.size(); ++i) steps.push_back(std::abs(series[i] - series[i - 1]));
  return median(steps) / kMedianStepOfUnitNormals;
}

Estimate around_log(double log, double margin) {
  return {std::exp(log), std::exp(log - margin), std::exp(log + margin)};
}

/// The logarithm of a series' median, and how far that of another run may be expected to lie from it.
struct Level {
  double log;
  double variance;
  double degrees;
};

Level level_of(std::span<const double> series) {
  constexpr int64_t kMostBlocks = 8;
  const std::vector<double> logs = logs_of(series);
  const int64_t n = std::ssize(logs);
  const int64_t n_blocks = std::min(n, kMostBlocks);
  std::vector<double> blocks;
  for (int64_t i = 0; i < n_blocks; ++i)
    blocks.push_back(median({logs.begin() + n * i / n_blocks, logs.begin() + n * (i + 1) / n_blocks}));

  // Noise averages out over the blocks. What they differ by beyond it is drift, which does not.
  const auto count = static_cast<double>(n_blocks);
  const double noise =
      std::pow(step_noise(logs), 2) * (std::numbers::pi / 2) * count / static_cast<double>(n);
  const double drift = std::max(0.0, variance(blocks) - noise);
  return {median(logs), variance(blocks) / count + drift, count - 1};
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

Estimate median_with_interval(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t n = samples.size();

  // The number of samples below the true median is binomial. Leave out as many from each end as is unlikely.
  const auto chance_of = [n = static_cast<double>(n)](size_t count) {
    const auto k = static_cast<double>(count);
    return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::numbers::ln2);
  };
  size_t left_out = 0;
  for (double tail = chance_of(0) + chance_of(1); tail <= 0.025; tail += chance_of(left_out + 1)) ++left_out;

  return {median(samples), samples[left_out], samples[n - 1 - left_out]};
}

double relative_error(const Estimate& estimate) {
  return (estimate.high - estimate.low) / 2 / estimate.value;
}

bool has_settled(std::span<const double> series) {
  constexpr double kTolerance = 0.01;
  if (series.size() < 2) return false;
  const std::vector<double> logs = logs_of(series);
  const auto middle = logs.begin() + std::ssize(logs) / 2;
  const double shift = median({middle, logs.end()}) - median({logs.begin(), middle});
  return std::abs(shift) <= std::max(kTolerance, 2 * step_noise(logs));
}

// For a whole number of degrees, the distribution is a finite series in the cosine of atan(t /
// sqrt(degrees)).
double student_t_99(int degrees_of_freedom) {
  const bool is_odd = degrees_of_freedom % 2 == 1;
  const auto chance_within = [&](double angle) {
    const double cosine = std::cos(angle);
    double sum = 0;
    double term = is_odd ? cosine : 1;
    for (int k = is_odd ? 3 : 2; k <= degrees_of_freedom; k += 2) {
      sum += term;
      term *= cosine * cosine * (k - 1) / k;
    }
    return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
  };
  double low = 0;
  double high = std::numbers::pi / 2;
  while (high - low > 1e-12) (chance_within((low + high) / 2) < 0.99 ? low : high) = (low + high) / 2;
  return std::tan(low) * std::sqrt(degrees_of_freedom);
}

Estimate ratio_from_logs(std::span<const double> logs) {
  const auto n = static_cast<int>(logs.size());
  return around_log(mean(logs), student_t_99(n - 1) * std::sqrt(variance(logs) / n));
}

Estimate ratio_of_series(std::span<const double> over, std::span<const double> under) {
  const Level a = level_of(over);
  const Level b = level_of(under);
  const double total = a.variance + b.variance;
  if (total == 0) return around_log(a.log - b.log, 0);
  // Welch's approximation.
  const double degrees =
      total * total / (a.variance * a.variance / a.degrees + b.variance * b.variance / b.degrees);
  return around_log(a.log - b.log, student_t_99(static_cast<int>(std::lround(degrees))) * std::sqrt(total));
}

Ratio judge(const Estimate& speedup, double threshold) {
  if (speedup.low > 1 && speedup.value > 1 + threshold) return {speedup, Verdict::kFaster};
  if (speedup.high < 1 && speedup.value < 1 / (1 + threshold)) return {speedup, Verdict::kSlower};
  return {speedup, Verdict::kNoDifference};
}

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::kNoDifference) return "no detectable difference";
  return verdict == Verdict::kFaster ? "faster" : "slower";
}

}  // namespace warpfuse::measure
