#include "cli/output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/letter_case.h"
#include "cli/terminal.h"

namespace warpfuse::cli {

bool is_among(const std::filesystem::path& path, std::span<const std::filesystem::path> others) {
  const auto is_same = [&](const std::filesystem::path& other) {
    std::error_code absent;
    return !other.empty() && (equivalent(path, other, absent) ||
                              absolute(path).lexically_normal() == absolute(other).lexically_normal());
  };
  return !path.empty() && std::ranges::any_of(others, is_same);
}

void check_outputs(const Paths& outputs, const Paths& inputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::filesystem::path& output = outputs[i];
    if (is_among(output, std::span(outputs).first(i)))
      throw UsageError(
          fmt::format("two outputs would be '{}'; give each a file of its own", output.string()));
    if (is_among(output, inputs))
      throw FileError(
          fmt::format("cannot write '{}': it is also an input; choose another file", output.string()));
    if (!output.empty()) io::check_writable(output);
  }
}

std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

std::string extension_among(const std::filesystem::path& path,
                            std::initializer_list<std::string_view> allowed, std::string_view flag) {
  std::string extension = extension_of(path);
  if (std::ranges::count(allowed, extension) == 0) {
    throw UsageError(
        fmt::format("{} must end in {}, and '{}' does not", flag, fmt::join(allowed, " or "), path.string()));
  }
  return extension;
}

void publish(const std::filesystem::path& path, std::string_view bytes) {
  const InterruptGuard guard;
  io::write_file(path, bytes);
}

}  // namespace warpfuse::cli
