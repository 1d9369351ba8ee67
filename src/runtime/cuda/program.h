#pragma once

#include <span>
#include <string>

namespace warpfuse::cuda {

/// A file embedded at build time by warpfuse_embed_kernels.
struct SourceFile {
  const char* name;
  const char* text;
};

/// One kernel, as a translation unit for NVRTC.
struct Program {
  /// The name of its `extern "C" __global__` function.
  std::string name;
  /// Generated: constants and types, and the #include of the kernel's file.
  std::string text;
  /// All that it may include.
  std::span<const SourceFile> files;
  /// Dynamic shared memory for each block. A kernel that has any declares no static shared memory.
  int shared_bytes = 0;
  /// Set for a kernel that calls await_earlier_kernels() before it touches global memory. Where the GPU
  /// allows, it is then launched while the kernel before it drains.
  bool starts_early = false;
  /// Set for a kernel whose blocks wait for each other. They are then all started at once, or the launch
  /// fails.
  bool is_cooperative = false;
  /// Flushes subnormal numbers to zero, and divides and takes powers on the special function unit.
  bool has_fast_math = false;
};

}  // namespace warpfuse::cuda
