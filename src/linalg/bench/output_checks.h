#pragma once

#include <functional>
#include <vector>

#include "linalg/bench/case_data.h"
#include "warpfuse/measure/result.h"

namespace warpfuse::linalg {

/// Spoils `output` and calls `compute`, which should queue the case's product into it. Then checks that all
/// of it was written, and holds its corners and a random sample against float64, with the reference's bounds
/// times `slack`.
std::vector<measure::Check> check_output(const Stream& stream, const Case& subject, const HostArrays& inputs,
                                         RawBuffer& output, const std::function<void()>& compute,
                                         double slack = 1);

}  // namespace warpfuse::linalg
