// The part of NVRTC that we use. A test holds these declarations against the toolkit's nvrtc.h.
#pragma once

#include <cstddef>

namespace warpfuse::cuda {

// X(our name, exported symbol, parameters...). Each returns 0 for success.
#define WARPFUSE_NVRTC_FUNCTIONS(X)                                                        \
  X(get_version, nvrtcVersion, int*, int*)                                                 \
  X(get_arch_count, nvrtcGetNumSupportedArchs, int*)                                       \
  X(get_archs, nvrtcGetSupportedArchs, int*)                                               \
  X(create, nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                    \
  X(destroy, nvrtcDestroyProgram, void**)                                                  \
  X(compile, nvrtcCompileProgram, void*, int, const char* const*)                          \
  X(get_log_size, nvrtcGetProgramLogSize, void*, size_t*)                                  \
  X(get_log, nvrtcGetProgramLog, void*, char*)                                             \
  X(get_cubin_size, nvrtcGetCUBINSize, void*, size_t*)                                     \
  X(get_cubin, nvrtcGetCUBIN, void*, char*)

struct Nvrtc {
#define WARPFUSE_DECLARE(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  WARPFUSE_NVRTC_FUNCTIONS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE
};

}  // namespace warpfuse::cuda
