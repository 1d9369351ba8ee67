// Figures into one line that says where the time goes.
#pragma once

#include <string>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// `call` gives the peaks.
std::string diagnose_kernel(const KernelReport& kernel, const Explanation& call);

/// `result` has its shares of ceilings, and a `why` whose kernels are diagnosed.
std::string diagnose_call(const Result& result);

}  // namespace warpfuse::measure
