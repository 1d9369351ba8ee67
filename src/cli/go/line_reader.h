#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace warpfuse::cli {

/// The lines of a file or a pipe, each as soon as it is whole. Throws FileError.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = 16 << 20;

  /// An empty path, or "-", is standard input.
  explicit LineReader(const std::filesystem::path& path);

  /// The next line that is not blank, without a byte-order mark. Nothing at the end.
  std::optional<std::string> next();
  /// Of the latest line, for messages: "'games.jsonl', line 3".
  std::string place() const;

 private:
  std::optional<std::string> next_even_if_blank();
  [[noreturn]] void throw_errno() const;

  std::string name_ = "standard input";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_{nullptr, std::fclose};
  std::FILE* file_ = stdin;
  int64_t line_number_ = 0;
};

}  // namespace warpfuse::cli
