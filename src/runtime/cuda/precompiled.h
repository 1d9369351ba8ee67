#pragma once

#include <filesystem>
#include <string>

#include "runtime/cuda/kernel_cache.h"

namespace warpfuse::cuda {

/// Kernels that one version of NVRTC compiled, perhaps on another machine. The folder holds entries like the
/// cache's, whose keys leave out the compiler, and a manifest that names it.
class PrecompiledFolder {
 public:
  /// Throws FileError if `directory` is no such folder, which unlike a DeviceError never makes "auto" take
  /// the CPU.
  explicit PrecompiledFolder(const std::filesystem::path& directory);
  /// Makes the folder, or opens it to add to it. Throws FileError if another version of NVRTC filled it.
  static PrecompiledFolder create(const std::filesystem::path& directory, const Compiler& compiler);

  const std::filesystem::path& directory() const { return directory_; }
  const std::string& compiler_name() const { return compiler_name_; }

  /// Throws DeviceError if it is missing or damaged.
  Cubin get(const Program& program, const Target& target) const;
  /// Throws FileError.
  void add(const Program& program, const Target& target, const Cubin& cubin) const;

 private:
  std::filesystem::path directory_;
  std::string compiler_name_;
};

}  // namespace warpfuse::cuda
