#include "software_gl.h"

#include <fmt/core.h>

#include <cstdlib>

#include "warpfuse/base/error.h"

namespace warpfuse::texture {
namespace {

// From the Khronos registry, less their EGL_ and GL_.
constexpr unsigned kPlatformSurfacelessMesa = 0x31DD;
constexpr unsigned kOpenglApi = 0x30A2;
constexpr int kContextMajorVersion = 0x3098;
constexpr int kContextMinorVersion = 0x30FB;
constexpr int kNone = 0x3038;
constexpr unsigned kComputeShader = 0x91B9;
constexpr unsigned kShaderStorageBuffer = 0x90D2;
constexpr unsigned kStaticDraw = 0x88E4;
constexpr unsigned kBufferUpdateBarrierBit = 0x200;

}  // namespace

template <class Result, class... Arguments>
Result SoftwareGl::call(const char* name, Arguments... arguments) const {
  void* const function = find_(name);
  if (function == nullptr) throw Error(fmt::format("EGL has no {}", name));
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

SoftwareGl::SoftwareGl() {
  setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
  // A shader that is found in the cache gives no warnings.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  egl_.resolve(find_, "eglGetProcAddress");
  void* const display = call<void*>("eglGetPlatformDisplay", kPlatformSurfacelessMesa, nullptr, nullptr);
  if (call<unsigned>("eglInitialize", display, nullptr, nullptr) == 0)
    throw Error("EGL has no surfaceless display");
  call<unsigned>("eglBindAPI", kOpenglApi);
  const int attributes[] = {kContextMajorVersion, 4, kContextMinorVersion, 3, kNone};
  void* const context = call<void*>("eglCreateContext", display, nullptr, nullptr, attributes);
  if (context == nullptr || call<unsigned>("eglMakeCurrent", display, nullptr, nullptr, context) == 0)
    throw Error("EGL has no context for OpenGL 4.3");
}

std::vector<float> SoftwareGl::run(const std::string& source, int groups,
                                   const std::vector<std::span<const std::byte>>& inputs,
                                   int64_t result_size) const {
  const char* const text = source.c_str();
  const auto program = call<unsigned>("glCreateShaderProgramv", kComputeShader, 1, &text);
  char log[4096] = {};
  call("glGetProgramInfoLog", program, int{sizeof(log)}, nullptr, log);
  if (log[0] != '\0') throw Error(log);

  std::vector<float> results(result_size);
  std::vector<std::span<const std::byte>> contents = inputs;
  contents.push_back(std::as_bytes(std::span(results)));
  const auto count = static_cast<int>(contents.size());
  std::vector<unsigned> buffers(count);
  call("glGenBuffers", count, buffers.data());
  for (int i = 0; i < count; ++i) {
    call("glBindBufferBase", kShaderStorageBuffer, i, buffers[i]);
    call("glBufferData", kShaderStorageBuffer, std::ssize(contents[i]), contents[i].data(), kStaticDraw);
  }
  call("glUseProgram", program);
  call("glDispatchCompute", groups, 1, 1);
  call("glMemoryBarrier", kBufferUpdateBarrierBit);
  call("glGetBufferSubData", kShaderStorageBuffer, ptrdiff_t{0}, std::ssize(contents.back()), results.data());
  call("glDeleteBuffers", count, buffers.data());
  call("glDeleteProgram", program);
  if (const auto error = call<unsigned>("glGetError"); error != 0)
    throw Error(fmt::format("OpenGL error {:#x}", error));
  return results;
}

}  // namespace warpfuse::texture
