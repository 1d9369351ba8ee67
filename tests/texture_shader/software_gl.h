// OpenGL on Mesa's llvmpipe, with no display. It is loaded at run time, so that the tests build without it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/os.h"

namespace warpfuse::texture {

/// Stays the calling thread's context.
class SoftwareGl {
 public:
  /// Throws Error if EGL or the driver is missing.
  SoftwareGl();

  /// Runs a compute shader with `inputs` as its first storage buffers, and returns the next one. Throws Error
  /// if the compiler or the linker has anything to say.
  std::vector<float> run(const std::string& source, int groups,
                         const std::vector<std::span<const std::byte>>& inputs, int64_t result_size) const;

 private:
  template <class Result = void, class... Arguments>
  Result call(const char* name, Arguments... arguments) const;

  os::SharedLibrary egl_{"libEGL.so.1"};
  void* (*find_)(const char*) = nullptr;
};

}  // namespace warpfuse::texture
