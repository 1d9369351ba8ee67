#pragma once

#include <string>
#include <vector>

namespace warpfuse {

/// What DeviceOptions::arch may be, from the oldest.
std::vector<std::string> arch_names();

}  // namespace warpfuse
