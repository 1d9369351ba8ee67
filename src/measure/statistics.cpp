#include "measure/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpfuse::measure {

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

  return {(samples[(n - 1) / 2] + samples[n / 2]) / 2, samples[left_out], samples[n - 1 - left_out]};
}

}  // namespace warpfuse::measure
