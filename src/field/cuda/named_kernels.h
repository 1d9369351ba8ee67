#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cuda/gpu.h"

namespace warpfuse::field {

/// A few programs with different names, loaded.
class NamedKernels {
 public:
  NamedKernels(const Device& device, std::span<const cuda::Program> programs)
      : kernels_(device.gpu().load(programs)) {
    for (const cuda::Program& program : programs) names_.push_back(program.name);
  }

  bool has(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }
  const cuda::Kernel& operator[](std::string_view name) const {
    return kernels_.at(std::ranges::find(names_, name) - names_.begin());
  }

 private:
  std::vector<cuda::Kernel> kernels_;
  std::vector<std::string> names_;
};

}  // namespace warpfuse::field
