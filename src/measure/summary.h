#pragma once

#include <string>

#include "measure/sampler.h"

namespace warpfuse::measure {

/// How a call's seconds become a result's value.
struct Scale {
  std::string unit;
  /// What one call does, in the unit times seconds. With 0, values are microseconds.
  double work_per_call;
};

/// All of a result that its series says. One that is wrong is given no time and no ratio.
Result summarise(const Series& series, const Scale& scale, const Device& device, const Options& options);

}  // namespace warpfuse::measure
