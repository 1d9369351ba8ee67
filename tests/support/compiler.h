#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/cuda/compiler.h"

namespace warpfuse::testing {

/// sm_75, sm_86 and sm_90; with WARPFUSE_TEST_ALL_ARCHS set, also sm_80, sm_89, sm_100 and sm_120.
std::vector<std::string> compiled_archs();

/// Needs NVRTC but no GPU, and is skipped without it.
class CompilerTest : public ::testing::Test {
 protected:
  void SetUp() override;

  const cuda::Compiler& compiler() const { return compiler_.value(); }

 private:
  std::optional<cuda::Compiler> compiler_;
};

}  // namespace warpfuse::testing
