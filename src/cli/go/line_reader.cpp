#include "cli/go/line_reader.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "warpfuse/base/error.h"

namespace warpfuse::cli {

LineReader::LineReader(const std::filesystem::path& path) {
  if (path.empty() || path == "-") return;
  name_ = fmt::format("'{}'", path.string());
  owned_.reset(std::fopen(path.string().c_str(), "rb"));
  if (!owned_) throw_errno();
  file_ = owned_.get();
}

std::optional<std::string> LineReader::next() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (std::optional<std::string> line = next_even_if_blank()) {
    if (line->starts_with(kByteOrderMark)) line->erase(0, kByteOrderMark.size());
    if (line->find_first_not_of(" \t\r") != std::string::npos) return line;
  }
  return std::nullopt;
}

std::string LineReader::place() const { return fmt::format("{}, line {}", name_, line_number_); }

std::optional<std::string> LineReader::next_even_if_blank() {
  ++line_number_;
  std::string line;
  for (int byte = std::getc(file_); byte != EOF; byte = std::getc(file_)) {
    if (byte == '\n') return line;
    if (line.size() == kMaxLineBytes) {
      throw FileError(fmt::format("{}: longer than the limit of {} bytes; is this the right file?", place(),
                                  kMaxLineBytes));
    }
    line += static_cast<char>(byte);
  }
  if (std::ferror(file_) != 0) throw_errno();
  return line.empty() ? std::nullopt : std::optional(line);
}

void LineReader::throw_errno() const {
  throw FileError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace warpfuse::cli
