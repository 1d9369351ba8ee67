#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "warpfuse/runtime/tuning.h"

namespace warpfuse {

namespace cuda {
class Gpu;
}

struct DeviceOptions {
  /// "auto" (the first GPU if one is usable, else the CPU), "cpu", "cuda" or "cuda:N".
  std::string device = "auto";
  /// CPU threads; 0 means one for each core that the process may use.
  int threads = 0;
  /// "sm_86", say, runs the kernels and configurations that such a card would get. Empty means the GPU's own.
  std::string arch;
  /// An NVRTC library, or a folder that `warpfuse precompile` filled. Empty means the usual one.
  std::filesystem::path compiler;
};

/// Throws ConfigError if `options` is malformed. Looks at no hardware.
void check(const DeviceOptions& options);

/// Gives memory on a device, aligned to 64 bytes and with no work pending on it, or throws.
using Allocator = std::function<std::shared_ptr<void>(int64_t bytes)>;

/// The CPU or one GPU. Copies are cheap, name the same device and may be used from any thread.
class Device {
 public:
  /// Throws DeviceError, naming what is missing, if a GPU or its `arch` is asked for and cannot be had.
  explicit Device(const DeviceOptions& options = {});

  /// The same device, whose buffers come from `allocator`.
  Device with_allocator(Allocator allocator) const;

  /// The same device, on which `tunings` take the place of all stored ones. With none, it runs untuned.
  Device with_tunings(std::vector<Tuning> tunings) const;
  /// Null unless with_tunings() gave some.
  const std::vector<Tuning>* given_tunings() const { return tunings_.get(); }

  bool is_gpu() const;
  /// The GPU's number, or 0 for the CPU.
  int ordinal() const;
  /// "cpu" or "cuda:N".
  const std::string& id() const;
  /// Both the CPU, or both one GPU, so that they can share memory and streams.
  bool is_same_hardware(const Device& other) const;
  int threads() const;
  /// The processor's own name, such as "NVIDIA H100 80GB HBM3".
  const std::string& name() const;
  /// One line for people: the device, its code path and, if "auto" passed over the GPU, why.
  std::string description() const;
  /// What compiled its kernels, such as "NVRTC 13.0".
  std::string compiler() const;
  /// All about the hardware and the code path that a tuning depends on.
  std::string tuning_key() const;
  /// How many buffers have been allocated through this device and its copies.
  int64_t allocation_count() const;

  /// For back ends. Requires is_gpu().
  cuda::Gpu& gpu() const;

 private:
  friend class RawBuffer;
  struct State;
  std::shared_ptr<State> state_;
  std::shared_ptr<const Allocator> allocator_;
  std::shared_ptr<const std::vector<Tuning>> tunings_;
};

struct Fact {
  std::string name;
  std::string value;
};

/// What this machine offers: version, CPU, SIMD, driver, GPUs, kernel compiler and cache. Never throws for a
/// missing piece; its value then says what is missing.
std::vector<Fact> system_facts();

}  // namespace warpfuse
