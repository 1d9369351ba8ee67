// Kernels are compiled with no GPU, and ptxas's reports are read:
//
//   class KernelTest : public ArchTest {};
//   WARPFUSE_FOR_EACH_ARCH(KernelTest);
//   TEST_P(KernelTest, SpillsNothing) { expect_no_spills(programs_of(model, arch())); }
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/cuda/compiler.h"

namespace warpfuse::testing {

/// The `usual` ones or, with WARPFUSE_TEST_ALL_ARCHS set, all.
std::vector<std::string> compiled_archs(std::vector<std::string> usual = {"sm_75", "sm_86", "sm_90"});

/// Needs NVRTC but no GPU, and is skipped without it.
class CompilerTest : public ::testing::Test {
 protected:
  void SetUp() override;

  const cuda::Compiler& compiler() const { return compiler_.value(); }

 private:
  std::optional<cuda::Compiler> compiler_;
};

/// Is skipped, too, for an architecture that is newer than NVRTC.
class ArchTest : public CompilerTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;

  static cuda::Arch arch() { return cuda::arch_named(GetParam()); }

  /// On all cores, and through the cache. A warning or a serialised wgmma fails the test.
  std::vector<cuda::Cubin> compile(const std::vector<cuda::Program>& programs) const;
  void expect_no_spills(const std::vector<cuda::Program>& programs) const;
};

#define WARPFUSE_FOR_EACH_ARCH(Suite, ...)                                                        \
  INSTANTIATE_TEST_SUITE_P(For, Suite,                                                            \
                           ::testing::ValuesIn(::warpfuse::testing::compiled_archs(__VA_ARGS__)), \
                           [](const auto& name) { return name.param; })

}  // namespace warpfuse::testing
