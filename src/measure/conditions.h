#pragma once

#include <optional>
#include <string>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// The median of one sensor over a result's readings, if it was read.
std::optional<double> typical(const Result& result, std::optional<double> Reading::*sensor);

/// All that a reader should know before trusting its value, or why it has none. Usually empty.
std::string caveats(const Result& result);

}  // namespace warpfuse::measure
