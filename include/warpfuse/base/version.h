#pragma once

#include <string_view>

namespace warpfuse {

/// Such as "0.1.0".
std::string_view version();

/// The commit that this build came from, ending in "-dirty" if files differed from it; "unknown" outside git.
std::string_view commit();

}  // namespace warpfuse
