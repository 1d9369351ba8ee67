#pragma once

#include <algorithm>
#include <vector>

#include "measure/timer.h"

namespace warpfuse::measure {

inline bool is_throttled(const Sample& sample) { return !sample.reading.throttled_by.empty(); }

inline std::vector<Sample> without_throttled(std::vector<Sample> samples) {
  std::erase_if(samples, is_throttled);
  return samples;
}

/// Marks those whose clock fell well below the highest for no reason that NVML gave, as when it is missing.
inline void flag_low_clocks(std::vector<Sample>& samples) {
  // A clock moves in steps of about 1%.
  constexpr double kLow = 0.97;
  double highest_mhz = 0;
  for (const Sample& sample : samples) highest_mhz = std::max(highest_mhz, sample.reading.sm_mhz.value_or(0));
  for (Sample& sample : samples) {
    if (!is_throttled(sample) && sample.reading.sm_mhz.value_or(highest_mhz) < kLow * highest_mhz)
      sample.reading.throttled_by = {"low clock"};
  }
}

}  // namespace warpfuse::measure
