#include "runtime/cuda/driver.h"

#include <fmt/core.h>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

const char* describe(const Driver& api, Result result) {
  const char* text = nullptr;
  return api.get_error_string(result, &text) == kSuccess ? text : "unknown error";
}

Driver load_driver() {
  Driver api;
  try {
    const os::SharedLibrary library("libcuda.so.1");
#define WARPFUSE_RESOLVE(name, symbol, ...) library.resolve(api.name, #symbol);
    WARPFUSE_DRIVER_FUNCTIONS(WARPFUSE_RESOLVE)
#undef WARPFUSE_RESOLVE
  } catch (const Error& error) {
    throw DeviceError(fmt::format("no NVIDIA driver for CUDA 12 or later was found ({})", error.what()));
  }
  if (const Result result = api.init(0); result != kSuccess) {
    throw DeviceError(fmt::format("the NVIDIA driver did not start: {}", describe(api, result)));
  }
  api.get_version(&api.version);
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = load_driver();
  return api;
}

void check(Result result, std::string_view doing) {
  if (result == kSuccess) return;
  if (result == kOutOfMemory) {
    throw OutOfMemoryError(
        fmt::format("too little GPU memory for {}; stop other programs on this GPU, or use the CPU", doing));
  }
  throw DeviceError(fmt::format("CUDA error {} while {}: {}", result, doing, describe(driver(), result)));
}

}  // namespace warpfuse::cuda
