#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/cuda/arch.h"
#include "runtime/cuda/nvrtc.h"
#include "runtime/cuda/program.h"

namespace warpfuse::cuda {

struct Cubin {
  std::string code;
  /// Includes ptxas's report of registers and spills.
  std::string log;

  bool spills() const;
  /// Whether ptxas made each wgmma wait for the one before, which it says only in its log.
  bool serializes_wgmma() const;
};

/// One NVRTC library. Several threads may compile with it at once.
class Compiler {
 public:
  static constexpr int kOldestMajor = 12;
  static constexpr int kNewestMajor = 13;

  /// Throws DeviceError if `library` is not NVRTC.
  explicit Compiler(const std::filesystem::path& library);

  /// The library that WARPFUSE_NVRTC names or else, from the usual places, the newest whose major version is
  /// at most `newest_major`: a driver cannot load a later major version's code. Throws DeviceError if none is
  /// found.
  static Compiler find(int newest_major = kNewestMajor);

  /// Such as "NVRTC 13.0".
  std::string name() const;
  const std::filesystem::path& path() const { return path_; }
  /// Differs between any two builds. The version would not: it omits the patch level.
  const std::string& build() const { return build_; }

  /// Whether it can compile for a GPU of this generation.
  bool supports(int sm) const;

  std::vector<std::string> options(const Target& target) const;
  /// Throws DeviceError with the compiler's messages.
  Cubin compile(const Program& program, const Target& target) const;

 private:
  Nvrtc api_;
  int major_ = 0;
  int minor_ = 0;
  std::filesystem::path path_;
  std::string build_;
};

}  // namespace warpfuse::cuda
