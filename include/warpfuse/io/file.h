// Whole files. Every function throws FileError, and may be called from several threads and processes at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

/// The bytes of a file or pipe. One longer than `max_bytes` is refused.
std::string read_file(const std::filesystem::path& path, int64_t max_bytes);

/// Makes `path` hold `bytes`, or leaves it as it was: readers see the old contents or the new, never a part.
/// A replaced file keeps its permissions and the symbolic links to it. Pipes and devices are written in
/// place.
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The same for the pieces one after another, which spares a copy of large ones.
void write_pieces(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

/// Throws unless write_file could write `path` now. Changes nothing.
void check_writable(const std::filesystem::path& path);

/// With any missing folders above it. One that exists, or the empty path, needs nothing.
void create_folder(const std::filesystem::path& path);

/// A destination that is checked before the work that fills it starts. Nothing is on disk until publish().
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) { check_writable(path_); }

  const std::filesystem::path& path() const { return path_; }
  void publish(std::string_view bytes) const { write_file(path_, bytes); }

 private:
  std::filesystem::path path_;
};

}  // namespace warpfuse::io
