#include "io/line_reader.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace warpfuse::io {
namespace {

std::string without_mark(std::string line) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  return line;
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& path) {
  if (path.empty() || path == "-") return;
  name_ = fmt::format("'{}'", path.string());
  owned_.reset(std::fopen(path.string().c_str(), "rb"));
  if (!owned_) throw_errno();
  file_ = owned_.get();
}

std::optional<std::string> LineReader::next() {
  while (std::optional<std::string> line = next_even_if_blank()) {
    if (line->find_first_not_of(" \t\r") != std::string::npos) return line;
  }
  return std::nullopt;
}

std::string LineReader::place() const { return fmt::format("{}, line {}", name_, line_number_); }

std::optional<std::string> LineReader::next_even_if_blank() {
  ++line_number_;
  std::string line;
  // A thread that waited here with the stream locked would keep the process from exiting.
  for (int byte = getc_unlocked(file_); byte != EOF; byte = getc_unlocked(file_)) {
    if (is_inside_long_line_) {
      is_inside_long_line_ = byte != '\n';
      continue;
    }
    if (byte == '\n') return without_mark(std::move(line));
    if (line.size() == kMaxLineBytes) {
      is_inside_long_line_ = true;
      throw LongLineError(fmt::format("{}: longer than the limit of {} bytes; is this the right file?",
                                      place(), kMaxLineBytes));
    }
    line += static_cast<char>(byte);
  }
  if (std::ferror(file_) != 0) throw_errno();
  return line.empty() ? std::nullopt : std::optional(without_mark(std::move(line)));
}

void LineReader::throw_errno() const {
  throw FileError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace warpfuse::io
