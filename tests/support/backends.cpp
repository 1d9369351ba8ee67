#include "support/backends.h"

#include <map>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::testing {
namespace {

// Devices stay open, with their kernels loaded, and are never closed: the driver may go first at exit.
const Device& shared_device(const std::string& backend) {
  static auto& devices = *new std::map<std::string, Device>;
  const DeviceOptions options =
      backend.starts_with("sm_") ? DeviceOptions{.device = "cuda", .arch = backend} : DeviceOptions{backend};
  return devices.try_emplace(backend, options).first->second;
}

}  // namespace

const std::vector<std::string>& backends() {
  static const std::vector<std::string> names = {"cpu", "cuda", "sm_86", "sm_75"};
  return names;
}

void DeviceTest::use_backend(const std::string& backend) {
  try {
    stream_.emplace(shared_device(backend));
  } catch (const DeviceError& error) {
    if (os::environment("WARPFUSE_REQUIRE_GPU")) FAIL() << error.what();
    GTEST_SKIP();
  }
}

}  // namespace warpfuse::testing
