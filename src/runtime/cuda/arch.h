// GPU generations as plain numbers, so that kernels can be planned and compiled where there is no GPU.
#pragma once

#include <string_view>

namespace warpfuse::cuda {

/// What decides a kernel's source and configuration.
struct Arch {
  static constexpr int kOldest = 75;
  static constexpr int kRegistersPerSm = 65536;

  int sm;  ///< 86 for sm_86
  int shared_bytes_per_block;
  int shared_bytes_per_sm;
  int threads_per_sm;

  bool has_wgmma() const { return sm == 90; }
  /// Whether a kernel may start while the one before it drains.
  bool overlaps_launches() const { return sm >= 90; }
  /// The most that each of `blocks` can have if they are to share an SM. The driver keeps a little for each.
  int shared_bytes_each(int blocks) const {
    return shared_bytes_per_sm / blocks - (shared_bytes_per_sm - shared_bytes_per_block);
  }
};

/// Takes "sm_86" or "sm_90a". Throws ConfigError with the names that are known.
Arch arch_named(std::string_view name);

/// The code path of `arch`, compiled to run on a GPU of generation `binary_sm`, which is no older.
struct Target {
  Arch arch;
  int binary_sm;
};

}  // namespace warpfuse::cuda
