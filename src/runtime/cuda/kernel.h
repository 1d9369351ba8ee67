#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "runtime/cuda/driver.h"
#include "runtime/cuda/program.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::cuda {

/// A loaded program, ready to launch. Gpu::load makes it.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Gpu& gpu, Handle module, const Program& program);

  explicit operator bool() const { return function_ != nullptr; }

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Arguments>
  void launch(const Stream& stream, int64_t blocks, int threads, Arguments... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...));
    void* pointers[] = {&arguments..., nullptr};
    launch_packed(stream, blocks, threads, pointers);
  }

 private:
  void launch_packed(const Stream& stream, int64_t blocks, int threads, void** arguments) const;

  const Gpu* gpu_ = nullptr;
  Handle function_ = nullptr;
  std::string launching_;  // for errors
  int shared_bytes_ = 0;
  bool starts_early_ = false;
};

}  // namespace warpfuse::cuda
