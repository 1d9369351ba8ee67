#include "runtime/arch_names.h"
#include "support/compiler.h"
#include "texture/cuda/programs.h"

namespace warpfuse::texture {
namespace {

class TextureCompileTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(TextureCompileTest);

TEST_P(TextureCompileTest, NoWarningsSpillsOrSerialisedWgmma) {
  std::vector<cuda::Program> programs = {census_program(), draw_program(), freeze_program(),
                                         unpack_program()};
  // Turing's shared memory holds only four warps of more than 96 inputs, and those spill a few registers.
  for (const Shape shape : {Shape{32, 8, 32}, arch().sm < 80 ? Shape{48, 40, 48} : Shape{56, 48, 48}}) {
    programs.insert(programs.end(),
                    {network_program(usual_plan(arch(), kTraining, shape)), update_program(shape),
                     network_program(usual_plan(arch(), kDecoding, shape), {"unsigned char", 9, 3}),
                     network_program(usual_plan(arch(), kSampling, shape), {"float", 8})});
  }
  expect_no_spills(programs);
}

TEST(TexturePlan, EveryShapeThatAFileMayHaveFitsEveryGpu) {
  for (const std::string& name : arch_names()) {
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
