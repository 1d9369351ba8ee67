#pragma once

#include <string>

#include "base/os.h"

namespace warpfuse::linalg {

/// Looks on the loader's path, and then in and beside NVRTC's folders, where pip puts it in `package`/lib.
/// Throws DeviceError.
os::SharedLibrary find_library(const std::string& file, const std::string& package);

/// From the number that cuBLAS and cuDNN give, and with the path.
std::string version_text(size_t version, const os::SharedLibrary& library);

}  // namespace warpfuse::linalg
