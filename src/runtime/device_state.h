#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "runtime/cuda/gpu.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse {

struct Device::State {
  std::unique_ptr<cuda::Gpu> gpu;
  std::string why_no_gpu;
  std::string id;
  std::string name;
  int threads = 1;
  std::atomic<int64_t> allocation_count = 0;
};

}  // namespace warpfuse
