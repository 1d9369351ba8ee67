#include "runtime/cpu.h"
#include "runtime/cuda/kernel_cache.h"
#include "support/compiler.h"
#include "texture/cuda/programs.h"

namespace warpfuse::texture {
namespace {

class TextureCompileTest : public testing::CompilerTest, public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(For, TextureCompileTest, ::testing::ValuesIn(testing::compiled_archs()),
                         [](const auto& arch) { return arch.param; });

TEST_P(TextureCompileTest, NoWarningsSpillsOrSerialisedWgmma) {
  const cuda::Arch arch = cuda::arch_named(GetParam());
  std::vector<cuda::Program> programs = {census_program(), draw_program(), unpack_program()};
  // Turing's shared memory holds only four warps of more than 96 inputs, and those spill a few registers.
  for (const Shape shape : {Shape{32, 8, 32}, arch.sm < 80 ? Shape{48, 40, 48} : Shape{56, 48, 48}}) {
    programs.insert(programs.end(),
                    {network_program(usual_plan(arch, kTraining, shape)), update_program(shape),
                     network_program(usual_plan(arch, kDecoding, shape), {"unsigned char", 9, 3}),
                     network_program(usual_plan(arch, kSampling, shape), {"float", 8})});
  }
  const cuda::KernelCache cache;
  cpu::parallel_for(cpu::available_threads(), std::ssize(programs), [&](int64_t i, int /*worker*/) {
    const cuda::Cubin cubin = cache.find_or_compile(compiler(), programs[i], {arch, arch.sm});
    EXPECT_FALSE(cubin.log.find("warning") != std::string::npos || cubin.spills() || cubin.serializes_wgmma())
        << programs[i].text << cubin.log;
  });
}

TEST(TexturePlan, EveryShapeThatAFileMayHaveFitsEveryGpu) {
  for (const char* name : {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"}) {
    const cuda::Arch arch = cuda::arch_named(name);
    for (int inputs = 16; inputs <= kMaxInputs; inputs += 16) {
      for (const int width : {32, 48, 64}) {
        for (const Job job : {kTraining, kDecoding, kSampling})
          EXPECT_LE(usual_plan(arch, job, {inputs - kCoarseFeatures, 0, width}).shared_bytes(),
                    arch.shared_bytes_per_block);
      }
    }
  }
}

}  // namespace
}  // namespace warpfuse::texture
