#include "linalg/bench/cuda/library_search.h"

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/cuda/compiler.h"
#include "warpfuse/base/error.h"

namespace warpfuse::linalg {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> nvrtc_folders() {
  std::vector<std::string> folders = split(os::environment("WARPFUSE_NVRTC_DIRS").value_or(""), ':');
  try {
    folders.push_back(cuda::Compiler::find().path().parent_path());
  } catch (const DeviceError&) {
    // Precompiled kernels run without NVRTC.
  }
  return folders;
}

}  // namespace

os::SharedLibrary find_library(const std::string& file, const std::string& package) {
  std::vector<fs::path> paths = {file};
  for (const fs::path folder : nvrtc_folders())
    paths.insert(paths.end(), {folder / file, folder / ".." / ".." / package / "lib" / file});
  std::string reason;
  for (const fs::path& path : paths) {
    try {
      return os::SharedLibrary(path);
    } catch (const Error& error) {
      if (reason.empty()) reason = error.what();
    }
  }
  throw DeviceError(fmt::format("it is not on the loader's path or beside NVRTC ({})", reason));
}

std::string version_text(size_t version, const os::SharedLibrary& library) {
  return fmt::format("{}.{}.{} ({})", version / 10000, version / 100 % 100, version % 100,
                     library.path().string());
}

}  // namespace warpfuse::linalg
