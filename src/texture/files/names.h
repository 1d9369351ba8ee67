#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::texture {

/// Numbers those of `names` that repeat an earlier one, in any letter case.
std::vector<std::string> distinct(std::vector<std::string> names);

/// `name`, or something like it, that Linux and Windows take for a visible file in the current folder, with
/// room for an ending.
std::string safe_file_name(std::string name);

}  // namespace warpfuse::texture
