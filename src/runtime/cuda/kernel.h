#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "runtime/cuda/driver.h"
#include "runtime/cuda/launch_log.h"
#include "runtime/cuda/program.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::cuda {

/// A loaded program, ready to launch. Gpu::load makes it.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Gpu& gpu, Handle module, const Program& program, std::string_view compiler_log);

  explicit operator bool() const { return function_ != nullptr; }

  /// Says what the launch that follows is for. `describe` gives a KernelWork, and is called only for a
  /// LaunchLog.
  template <class Describe>
  const Kernel& doing(const Describe& describe) const {
    if (LaunchLog* log = LaunchLog::of_this_thread()) log->next_work = describe();
    return *this;
  }

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Arguments>
  void launch(const Stream& stream, int64_t blocks, int threads, Arguments... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...));
    void* pointers[] = {&arguments..., nullptr};
    launch_packed(stream, blocks, threads, pointers);
  }

 private:
  void launch_packed(const Stream& stream, int64_t blocks, int threads, void** arguments) const;
  void start(const Stream& stream, int64_t blocks, int threads, void** arguments) const;

  const Gpu* gpu_ = nullptr;
  Handle function_ = nullptr;
  std::string name_;
  std::string launching_;  // for errors
  Resources resources_;
  int shared_bytes_ = 0;
  bool starts_early_ = false;
  bool is_cooperative_ = false;
};

}  // namespace warpfuse::cuda
