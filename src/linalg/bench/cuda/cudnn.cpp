#include "linalg/bench/cuda/cudnn.h"

#include <fmt/core.h>

#include <array>

#include "linalg/bench/cuda/library_search.h"
#include "warpfuse/base/error.h"

namespace warpfuse::linalg::cudnn {
namespace {

Api load() {
  const os::SharedLibrary library = find_library("libcudnn.so.9", "cudnn");
  Api loaded;
#define WARPFUSE_RESOLVE(name, symbol, ...) library.resolve(loaded.name, #symbol);
  WARPFUSE_CUDNN_FUNCTIONS(WARPFUSE_RESOLVE)
#undef WARPFUSE_RESOLVE
  loaded.version = version_text(loaded.get_version(), library);
  return loaded;
}

}  // namespace

const Api& api() {
  static const Api loaded = load();
  return loaded;
}

void check(Status status, std::string_view call) {
  if (status == kSuccess) return;
  std::array<char, 512> reason = {};
  api().get_last_error(reason.data(), reason.size() - 1);
  throw DeviceError(fmt::format("{} gave {} ({}){}{}", call, api().get_status_name(status), status,
                                reason[0] != '\0' ? ": " : "", reason.data()));
}

}  // namespace warpfuse::linalg::cudnn
