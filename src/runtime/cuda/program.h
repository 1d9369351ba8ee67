#pragma once

#include <span>
#include <string>

namespace warpfuse::cuda {

/// A file embedded at build time by warpfuse_embed_kernels.
struct SourceFile {
  const char* name;
  const char* text;
};

/// One translation unit for NVRTC.
struct Program {
  /// Says what it is in messages and logs.
  std::string name;
  /// Generated: constants and types, and the #include of a kernel's file.
  std::string text;
  /// All that it may include.
  std::span<const SourceFile> files;
};

}  // namespace warpfuse::cuda
