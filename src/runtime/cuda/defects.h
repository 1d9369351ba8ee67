#pragma once

#include <span>
#include <string>

#include "runtime/cuda/gpu.h"
#include "runtime/cuda/occupancy.h"

namespace warpfuse::cuda {

/// Compiles `programs` until one has a defect that rules it out of a tuning. Empty if none has.
inline std::string first_defect(const Gpu& gpu, std::span<const Program> programs) {
  for (const Program& program : programs) {
    std::string defect = resources_of(program.name, gpu.compile(program).log, 0).defect();
    if (!defect.empty()) return defect;
  }
  return {};
}

}  // namespace warpfuse::cuda
