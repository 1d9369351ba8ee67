#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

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
  /// Of the latest line, for messages: "'games.jsonl', line 3".
  std::string place() const;

 private:
  [[noreturn]] void throw_errno() const;

  std::string name_ = "standard input";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_{nullptr, std::fclose};
  std::FILE* file_ = stdin;
  int64_t line_number_ = 0;
  bool is_inside_long_line_ = false;
};

}  // namespace warpfuse::io
