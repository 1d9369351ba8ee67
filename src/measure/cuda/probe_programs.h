#pragma once

#include <span>
#include <string>
#include <utility>

#include "measure/cuda/probes.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::measure {

std::span<const cuda::SourceFile> kernel_files();

/// A kernel of probes.cu.
inline cuda::Program probe_program(std::string kernel) {
  return {
      .name = std::move(kernel), .text = "#include \"measure/cuda/probes.cu\"\n", .files = kernel_files()};
}

}  // namespace warpfuse::measure
