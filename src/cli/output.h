// The files that commands write.
#pragma once

#include <initializer_list>
#include <vector>

#include "warpfuse/io/file.h"

namespace warpfuse::cli {

/// Neither need exist yet.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws FileError if `path` cannot be written, or is one of the command's `inputs`.
io::OutputFile prepare_output(const std::filesystem::path& path,
                              const std::vector<std::filesystem::path>& inputs = {});

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// The extension of `path` in lower case. Throws UsageError unless it is `allowed`.
std::string extension_among(const std::filesystem::path& path,
                            std::initializer_list<std::string_view> allowed);

/// Holds Ctrl-C back until the file is in place.
void publish(const io::OutputFile& file, std::string_view bytes);

}  // namespace warpfuse::cli
