#pragma once

#include <vector>

namespace warpfuse::measure {

struct Estimate {
  double value;
  double low;
  double high;
};

/// The median, between the two order statistics that hold the true median at least 95 times in 100, whatever
/// the distribution. That takes six samples; with fewer, the interval is their range. `samples` must not be
/// empty.
Estimate median_with_interval(std::vector<double> samples);

}  // namespace warpfuse::measure
