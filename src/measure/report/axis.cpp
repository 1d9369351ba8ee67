#include "measure/report/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfuse::measure {
namespace {

constexpr double kWantedSteps = 6;

/// The least of 1, 2 and 5 times a power of ten that is at least `step`.
double round_step(double step) {
  const double decade = std::pow(10, std::floor(std::log10(step)));
  const double digits = step / decade;
  return decade * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

}  // namespace

bool Axis::holds(Spacing spacing, double value) {
  // Far beyond any measurement, and small enough that no range overflows.
  constexpr double kLargest = 1e100;
  return std::abs(value) < kLargest && (spacing == Spacing::kLinear || value > 1 / kLargest);
}

Axis::Axis(Spacing spacing, double low, double high, double first_pixel, double last_pixel)
    : spacing_(spacing),
      first_pixel_(first_pixel),
      last_pixel_(last_pixel),
      start_(position(low)),
      end_(position(high)) {
  const bool is_linear = spacing == Spacing::kLinear;
  const double least_span = is_linear ? std::max(0.02 * std::abs(end_), 1e-9) : 0.5;
  const double missing = std::max(0.0, least_span - (end_ - start_));
  start_ -= missing / 2;
  end_ += missing / 2;

  const double span = end_ - start_;
  const double step = is_linear ? round_step(span / kWantedSteps) : std::ceil(span / (kWantedSteps + 2));
  const auto first = std::llround(std::floor(start_ / step));
  const auto last = std::llround(std::ceil(end_ / step));
  start_ = static_cast<double>(first) * step;
  end_ = static_cast<double>(last) * step;
  for (auto i = first; i <= last; ++i) {
    const double at = static_cast<double>(i) * step;
    ticks_.push_back({pixel_at(at), spacing == Spacing::kPowersOfTwo
                                        ? fmt::format("2^{}", at)
                                        : fmt::format("{:.7g}", is_linear ? at : std::pow(10, at))});
  }
}

double Axis::position(double value) const {
  if (spacing_ == Spacing::kLinear) return value;
  const double positive = std::max(value, 1e-300);
  return spacing_ == Spacing::kDecades ? std::log10(positive) : std::log2(positive);
}

double Axis::pixel_at(double position) const {
  return std::lerp(first_pixel_, last_pixel_, std::clamp((position - start_) / (end_ - start_), 0.0, 1.0));
}

double Axis::pixel(double value) const { return pixel_at(position(value)); }

}  // namespace warpfuse::measure
