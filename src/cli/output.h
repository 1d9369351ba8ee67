// The files that commands write.
#pragma once

#include <initializer_list>
#include <vector>

#include "cli/command.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cli {

/// Under any name. None need exist yet, and an empty path is no file.
bool is_among(const std::filesystem::path& path, std::span<const std::filesystem::path> others);

/// Comes before the work. Throws FileError if an output cannot be written or is also an input, and UsageError
/// if two are the same. Empty paths are left out.
void check_outputs(const Paths& outputs, const Paths& inputs = {});

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// The extension of `path` in lower case. Throws UsageError, which names `flag`, unless it is `allowed`.
std::string extension_among(const std::filesystem::path& path,
                            std::initializer_list<std::string_view> allowed,
                            std::string_view flag = "--output");

/// Holds Ctrl-C back until the file is in place.
void publish(const std::filesystem::path& path, std::string_view bytes);

}  // namespace warpfuse::cli
