#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/cuda/arch.h"
#include "runtime/cuda/cubin_source.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/kernel.h"

namespace warpfuse::cuda {

struct GpuInfo {
  std::string name;
  Arch arch;
  int sm_count;
  int64_t memory_bytes;
  int64_t l2_bytes;
  std::string pci_bus_id;
};

int gpu_count();
/// Throws DeviceError if there is no such GPU.
GpuInfo gpu_info(int ordinal);

/// One GPU, in the primary context that it shares with the CUDA runtime, and the programs loaded on it.
class Gpu {
 public:
  /// Makes the GPU current on this thread while it lives, and then restores the caller's.
  class Scope {
   public:
    explicit Scope(const Gpu& gpu);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  /// `arch` chooses the code path of an older generation. `compiler` is as in CubinSource.
  Gpu(int ordinal, const std::optional<Arch>& arch, const std::filesystem::path& compiler);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  int ordinal() const { return ordinal_; }
  const GpuInfo& info() const { return info_; }
  /// What kernels are planned for, which need not be info().arch.
  const Arch& arch() const { return target_.arch; }
  const CubinSource& cubin_source() const { return source_; }

  /// Compiles into the cache, and loads nothing. Several threads may do so at once.
  Cubin compile(const Program& program) const { return source_.get(program, target_); }

  /// The kernel of each program, valid while this object lives. Those not yet cached compile in parallel.
  std::vector<Kernel> load(std::span<const Program> programs);
  Kernel load(const Program& program) { return load({&program, 1}).front(); }

 private:
  struct Module {
    Handle handle;
    std::string log;
  };

  int ordinal_;
  GpuInfo info_;
  Target target_;
  CubinSource source_;
  int device_ = 0;
  Handle context_ = nullptr;

  std::mutex modules_mutex_;
  std::map<std::string, Module> modules_;  // by source key
};

}  // namespace warpfuse::cuda
