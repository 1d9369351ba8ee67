#include "support/compiler.h"

#include <algorithm>

#include "base/os.h"
#include "runtime/arch_names.h"
#include "runtime/cpu.h"
#include "runtime/cuda/kernel_cache.h"
#include "warpfuse/base/error.h"

namespace warpfuse::testing {

std::vector<std::string> compiled_archs(std::vector<std::string> usual) {
  return os::environment("WARPFUSE_TEST_ALL_ARCHS") ? arch_names() : std::move(usual);
}

void CompilerTest::SetUp() {
  try {
    compiler_.emplace(cuda::Compiler::find());
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
}

void ArchTest::SetUp() {
  CompilerTest::SetUp();
  if (!IsSkipped() && !compiler().supports(arch().sm)) GTEST_SKIP() << compiler().name() << " is too old";
}

std::vector<cuda::Cubin> ArchTest::compile(const std::vector<cuda::Program>& programs) const {
  const auto first_like = [&](size_t i) -> size_t {
    return std::ranges::find(programs, programs[i].text, &cuda::Program::text) - programs.begin();
  };
  const cuda::Target target{arch(), arch().sm};
  const cuda::KernelCache cache;
  std::vector<cuda::Cubin> cubins(programs.size());
  cpu::parallel_for(cpu::available_threads(), std::ssize(programs), [&](size_t i, int /*worker*/) {
    if (first_like(i) == i) cubins[i] = cache.find_or_compile(compiler(), programs[i], target);
  });
  for (size_t i = 0; i < programs.size(); ++i) {
    const cuda::Cubin& cubin = cubins[i] = cubins[first_like(i)];
    EXPECT_FALSE(cubin.log.find("warning") != std::string::npos || cubin.serializes_wgmma())
        << programs[i].text << cubin.log;
  }
  return cubins;
}

void ArchTest::expect_no_spills(const std::vector<cuda::Program>& programs) const {
  const std::vector<cuda::Cubin> cubins = compile(programs);
  for (size_t i = 0; i < programs.size(); ++i)
    EXPECT_FALSE(cubins[i].spills()) << programs[i].text << cubins[i].log;
}

}  // namespace warpfuse::testing
