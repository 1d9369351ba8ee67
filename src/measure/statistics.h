// None of these may be given an empty list.
#pragma once

#include <span>
#include <vector>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// The fewest samples whose median has a 95% interval.
inline constexpr int kFewestSamples = 6;

double median(std::vector<double> values);

/// The median, between the two order statistics that hold the true median at least 95 times in 100, whatever
/// the distribution. With fewer than kFewestSamples, the interval is their range.
Estimate median_with_interval(std::vector<double> samples);

/// Half the width of the interval, as a share of the value.
double relative_error(const Estimate& estimate);

/// Whether the later half of a series of positive values agrees with the earlier, to 1% or within its noise.
bool has_settled(std::span<const double> series);

/// The bound that Student's t stays within, on both sides, 99 times in 100.
double student_t_99(int degrees_of_freedom);

/// A ratio and its 99% interval, from two or more independent measurements of its logarithm.
Estimate ratio_from_logs(std::span<const double> logs);

/// The ratio of the medians of `over` and `under`, and its 99% interval. They are positive series, of two or
/// more, that were taken at different times. However far each wanders within itself, it is taken to lie that
/// far from where another run would have.
Estimate ratio_of_series(std::span<const double> over, std::span<const double> under);

/// A difference needs an interval without 1 in it, and a value further than `threshold` from 1.
Ratio judge(const Estimate& speedup, double threshold);

}  // namespace warpfuse::measure
