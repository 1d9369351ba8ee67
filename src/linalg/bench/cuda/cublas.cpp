#include "linalg/bench/cuda/cublas.h"

#include <fmt/core.h>

#include <algorithm>

#include "linalg/bench/cuda/library_search.h"
#include "runtime/cuda/compiler.h"
#include "runtime/cuda/driver.h"
#include "warpfuse/base/error.h"

namespace warpfuse::linalg::cublas {
namespace {

os::SharedLibrary newest_up_to(int major) {
  try {
    return find_library(fmt::format("libcublasLt.so.{}", major), "cublas");
  } catch (const DeviceError&) {
    if (major <= cuda::Compiler::kOldestMajor) throw;
    return newest_up_to(major - 1);
  }
}

Api load() {
  const os::SharedLibrary library =
      newest_up_to(std::min(cuda::driver().version / 1000, cuda::Compiler::kNewestMajor));
  Api loaded;
#define WARPFUSE_RESOLVE(name, symbol, ...) library.resolve(loaded.name, #symbol);
  WARPFUSE_CUBLAS_FUNCTIONS(WARPFUSE_RESOLVE)
#undef WARPFUSE_RESOLVE
  loaded.version = version_text(loaded.get_version(), library);
  return loaded;
}

}  // namespace

const Api& api() {
  static const Api loaded = load();
  return loaded;
}

void check(Status status, const char* call) {
  if (status != kSuccess)
    throw DeviceError(fmt::format("{} gave {} ({})", call, api().get_status_name(status), status));
}

}  // namespace warpfuse::linalg::cublas
