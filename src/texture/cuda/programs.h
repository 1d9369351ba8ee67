// Which kernels a set gets on a GPU of some generation. Needs no GPU.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/cuda/arch.h"
#include "runtime/cuda/program.h"
#include "texture/cuda/kernels/block_plan.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

std::span<const cuda::SourceFile> kernel_files();

/// Nothing if it does not fit the registers or shared memory.
std::optional<BlockPlan> plan_block(const cuda::Arch& arch, Job job, Shape shape, int warps, int tiles,
                                    int blocks_per_sm);
BlockPlan usual_plan(const cuda::Arch& arch, Job job, Shape shape);

/// In the order of AnyTexels.
inline constexpr std::array kSampleTypes = {"unsigned char", "uint16_t", "float"};

/// What decoding and sampling write.
struct TexelFormat {
  std::string_view sample = "float";
  int channels = kOutputs;
  int mask_channel = kNoMask;
};

cuda::Program network_program(const BlockPlan& plan, const TexelFormat& texels = {});
cuda::Program update_program(Shape shape);

// These are the same for every set.
cuda::Program census_program();
cuda::Program draw_program();
cuda::Program freeze_program();
cuda::Program unpack_program();

/// All that decode a set, or that train one of its shape untuned.
std::vector<cuda::Program> programs_of(const TextureSet& set, const cuda::Arch& arch);

}  // namespace warpfuse::texture
