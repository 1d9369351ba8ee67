#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/os.h"
#include "runtime/cuda/compiler.h"

namespace warpfuse::cuda {

/// Covers the source with its includes, and the target.
std::string source_key(const Program& program, const Target& target);

/// Compiled programs on disk, shared safely by threads and processes. An entry appears by atomic rename and
/// carries a checksum, so a reader sees a whole one or none. The cache only ever saves time: when it cannot
/// be read or written, programs are compiled again.
class KernelCache {
 public:
  /// With no directory, nothing is kept.
  explicit KernelCache(std::optional<std::filesystem::path> directory = os::cache_directory())
      : directory_(std::move(directory)) {}

  /// Covers all that changes the result: the source with its includes, the options, target and compiler
  /// build.
  static std::string key(const Compiler& compiler, const Program& program, const Target& target);

  /// Nothing if the entry is missing or damaged.
  std::optional<Cubin> find(const std::string& key) const;
  void store(const std::string& key, const Cubin& cubin) const;
  /// Like store(), in a directory that exists, but throws FileError if it fails.
  void write(const std::string& key, const Cubin& cubin) const;

  Cubin find_or_compile(const Compiler& compiler, const Program& program, const Target& target) const;

 private:
  std::optional<std::filesystem::path> directory_;
};

}  // namespace warpfuse::cuda
