#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace warpfuse::spike {

/// How far one quantity is from its reference, over the values that are not zero in both.
class Errors {
 public:
  void add(double actual, double expected, double unit = 1) {
    if (actual == 0 && expected == 0) return;
    const double error = std::abs(actual - expected) / unit;
    errors_.push_back(std::isnan(error) ? std::numeric_limits<double>::infinity() : error);
  }

  bool is_empty() const { return errors_.empty(); }
  double max() const { return is_empty() ? 0 : std::ranges::max(errors_); }

  /// The error that this share of the values stay within.
  double quantile(double share) {
    if (is_empty()) return 0;
    const auto place = errors_.begin() + std::lround(share * static_cast<double>(errors_.size() - 1));
    std::nth_element(errors_.begin(), place, errors_.end());
    return *place;
  }

 private:
  std::vector<double> errors_;
};

}  // namespace warpfuse::spike
