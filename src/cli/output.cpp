#include "cli/output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/terminal.h"

namespace warpfuse::cli {

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  return equivalent(a, b, absent) || absolute(a).lexically_normal() == absolute(b).lexically_normal();
}

io::OutputFile prepare_output(const std::filesystem::path& path,
                              const std::vector<std::filesystem::path>& inputs) {
  for (const std::filesystem::path& input : inputs) {
    if (!input.empty() && is_same_file(path, input)) {
      throw FileError(
          fmt::format("cannot write '{}': it is also an input; choose another file", path.string()));
    }
  }
  return io::OutputFile(path);
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::string extension_among(const std::filesystem::path& path,
                            std::initializer_list<std::string_view> allowed) {
  std::string extension = extension_of(path);
  if (std::ranges::count(allowed, extension) == 0) {
    throw UsageError(
        fmt::format("--output must end in {}, and '{}' does not", fmt::join(allowed, " or "), path.string()));
  }
  return extension;
}

void publish(const io::OutputFile& file, std::string_view bytes) {
  const InterruptGuard guard;
  file.publish(bytes);
}

}  // namespace warpfuse::cli
