#pragma once

#include <memory>

#include "runtime/cuda/event.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::cuda {

/// Host memory, not initialised, that kernels read and write at the same addresses. For what crosses the bus
/// only once, that saves the launch of a copy.
template <class T>
std::shared_ptr<T> allocate_pinned(const Device& device, int64_t count) {
  const Gpu::Scope scope(device.gpu());
  void* memory = nullptr;
  check(driver().allocate_pinned(&memory, count * sizeof(T)), "pinning host memory");
  return std::static_pointer_cast<T>(own(device, memory, driver().free_pinned));
}

}  // namespace warpfuse::cuda
