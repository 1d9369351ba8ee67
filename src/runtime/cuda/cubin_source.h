#pragma once

#include <filesystem>
#include <string>
#include <variant>

#include "runtime/cuda/precompiled.h"

namespace warpfuse::cuda {

/// Where a GPU's kernels come from: NVRTC by way of the cache, or a precompiled folder and nothing else.
/// Several threads may use it at once.
class CubinSource {
 public:
  /// `choice` is an NVRTC library or a folder. If it is empty, WARPFUSE_KERNELS may name a folder; failing
  /// that it is as Compiler::find. Throws DeviceError, or for a folder FileError.
  CubinSource(const std::filesystem::path& choice, int newest_major);

  /// "NVRTC 13.0" or "NVRTC 13.0, precompiled".
  std::string name() const;
  /// With the path.
  std::string description() const;
  /// Throws DeviceError, which names `gpu`, unless it can serve `target`.
  void require_support(const Target& target, const std::string& gpu) const;

  /// Throws DeviceError.
  Cubin get(const Program& program, const Target& target) const;

 private:
  std::variant<Compiler, PrecompiledFolder> origin_;
};

}  // namespace warpfuse::cuda
