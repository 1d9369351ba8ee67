#pragma once

#include <span>

namespace warpfuse::go {

bool all_finite(std::span<const float> values);

}  // namespace warpfuse::go
