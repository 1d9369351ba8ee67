#pragma once

#include "measure/registry.h"

namespace warpfuse::linalg {

/// Lists the standard products and their aggregates, and accepts any other that case_names.h can name.
/// `half_tensor_cores` names and measures the ceiling of f16 and bf16. Other types have none on a GPU.
void register_benchmarks(measure::Registry& registry, const measure::Demand& half_tensor_cores);

}  // namespace warpfuse::linalg
