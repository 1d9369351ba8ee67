// Between integer codes and linear values.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace warpfuse::field {

/// As in tiny-cuda-nn's picture sample, so that results compare.
inline constexpr double kGamma = 2.2;

/// The linear colour of each code; empty for floats.
inline std::vector<float> colour_table(int bit_depth) {
  std::vector<float> table(bit_depth == 32 ? 0 : 1 << bit_depth);
  const auto last = static_cast<double>(std::ssize(table) - 1);
  for (size_t code = 0; code < table.size(); ++code) {
    table[code] = static_cast<float>(std::pow(static_cast<double>(code) / last, kGamma));
  }
  return table;
}

template <class Sample>
Sample to_sample(float value, bool alpha) {
  if constexpr (std::is_floating_point_v<Sample>) {
    return value;
  } else {
    const float unit = value > 0 ? std::min(value, 1.0F) : 0.0F;  // NaN gives 0 too.
    const float coded = alpha ? unit : std::pow(unit, static_cast<float>(1 / kGamma));
    return static_cast<Sample>(std::lround(coded * std::numeric_limits<Sample>::max()));
  }
}

}  // namespace warpfuse::field
