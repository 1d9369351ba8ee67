#pragma once

#include <optional>
#include <string>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// The median of one sensor over a result's readings, if it was read.
std::optional<double> typical(const Result& result, std::optional<double> Reading::*sensor);

/// The share of its time that a result lost to waiting for cores, from 0 to below 1.
double core_wait_of(const Result& result);

/// A smaller wait is not worth a reader's notice.
inline constexpr double kNotableCoreWait = 0.02;

/// All that a reader should know before trusting its value, or why it has none. Usually empty.
std::string caveats(const Result& result);

/// Empty if all passed.
std::string failures_among(const std::vector<Check>& checks);

}  // namespace warpfuse::measure
