#pragma once

#include "linalg/plan.h"

namespace warpfuse::linalg {

std::unique_ptr<Plan> make_cpu_plan(const Problem& problem, int threads);

}  // namespace warpfuse::linalg
