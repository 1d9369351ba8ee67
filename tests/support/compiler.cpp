#include "support/compiler.h"

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::testing {

std::vector<std::string> compiled_archs() {
  if (!os::environment("WARPFUSE_TEST_ALL_ARCHS")) return {"sm_75", "sm_86", "sm_90"};
  return {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"};
}

void CompilerTest::SetUp() {
  try {
    compiler_.emplace(cuda::Compiler::find());
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
}

}  // namespace warpfuse::testing
