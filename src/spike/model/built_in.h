#pragma once

#include <span>
#include <string_view>

namespace warpfuse::spike {

struct BuiltInFile {
  std::string_view name;
  std::string_view json;
};

/// Those of the folder "models", embedded at build time.
std::span<const BuiltInFile> built_in_files();

}  // namespace warpfuse::spike
