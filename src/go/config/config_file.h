// The syntax of a .cfg file:
//
//   key = value          # A comment.
//   key = "a \"#\" b"    # A backslash takes the next character as it is.
//   @include other.cfg   # From this file's folder.
#pragma once

#include "go/config/config.h"

namespace warpfuse::go {

/// In order, with those of included files in their place. Throws ConfigError or FileError.
std::vector<Setting> read_config_file(const std::filesystem::path& file, const WarningHandler& warn);

}  // namespace warpfuse::go
