#pragma once

#include <fmt/core.h>

#include <string_view>

#include "warpfuse/base/error.h"

namespace warpfuse {

/// Throws ConfigError unless `least <= value <= most`, which a NaN is not.
template <class Number, class Least, class Most>
void check_range(std::string_view what, Number value, Least least, Most most) {
  if (!(value >= least && value <= most))
    throw ConfigError(fmt::format("{} is {}, but must be from {} to {}", what, value, least, most));
}

}  // namespace warpfuse
