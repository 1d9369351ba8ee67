#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

/// Reading may go on after it, with the next line.
struct LongLineError : FileError {
  using FileError::FileError;
};

/// The lines of a file or a pipe, each as soon as it is whole. Throws FileError. Nothing else may read the
/// stream meanwhile.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = 16 << 20;

  /// An empty path, or "-", is standard input.
  explicit LineReader(const std::filesystem::path& path);

  /// The next line that is not blank, without a byte-order mark. Nothing at the end.
  std::optional<std::string> next();
  std::optional<std::string> next_even_if_blank();
  /// Waits up to so many `seconds`, and returns whether next_even_if_blank() would not have to.
  bool wait(double seconds);
  /// Of the latest line, for messages: "'games.jsonl', line 3".
  std::string place() const;

 private:
  /// Moves what has been read into `line_`, and returns whether that is whole, too long, or the last.
  bool gather_line();
  void read_more();
  [[noreturn]] void throw_errno() const;

  std::string name_ = "standard input";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_{nullptr, std::fclose};
  std::FILE* file_ = stdin;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  std::string_view ungathered_;
  /// With its LF, once it has one.
  std::string line_;
  int64_t line_number_ = 0;
  bool has_ended_ = false;
  bool is_inside_long_line_ = false;
};

}  // namespace warpfuse::io
