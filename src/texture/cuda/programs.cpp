#include "texture/cuda/programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "field/cuda/kernels/gradient_split.h"
#include "field/cuda/segment_plan.h"
#include "texture/cuda/kernels/arguments.h"
#include "texture/format/file.h"

namespace warpfuse::texture {
namespace {

cuda::Program program(std::string kernel, std::string_view file, std::string_view preamble = {}) {
  return {.name = std::move(kernel),
          .text = fmt::format("{}#include \"texture/cuda/kernels/{}\"\n", preamble, file),
          .files = kernel_files()};
}

std::string definitions(const BlockPlan& plan, const TexelFormat& texels) {
  const auto& [job, shape, warps, tiles, blocks_per_sm, shares_taps] = plan;
  return fmt::format(
      "#include \"texture/cuda/kernels/block_plan.h\"\nnamespace warpfuse::texture {{\n"
      "constexpr BlockPlan kPlan{{Job({}), {{{}, {}, {}}}, {}, {}, {}, {}}};\nusing Sample = {};\n"
      "inline constexpr int kChannels = {}, kMaskChannel = {};\n}}\n",
      static_cast<int>(job), shape.fine, shape.repeats, shape.width, warps, tiles, blocks_per_sm, shares_taps,
      texels.sample, texels.channels, texels.mask_channel);
}

/// What a thread needs, about. A warp's 16 rows take a quarter of a register for each 16-bit column, and half
/// for each sum.
int registers(const cuda::Arch& arch, const BlockPlan& plan) {
  const int inputs = plan.shape.inputs(), width = plan.shape.width;
  const int forward = inputs / 4 + (arch.has_wgmma() ? width / 2 : width / 2 + 8);
  if (plan.job != kTraining) return plan.tiles * forward + 28;
  const int gradients = field::weight_gradient_registers(plan.segment(), arch);
  constexpr int kFilterSums = kBlockSide * kCorners + kNodesAcross;
  return plan.tiles * std::max(forward, inputs / 2 + width / 4) + gradients +
         kFilterSums * ceil_div(2 * inputs, plan.threads()) + 36;
}

}  // namespace

std::optional<BlockPlan> plan_block(const cuda::Arch& arch, Job job, Shape shape, int warps, int tiles,
                                    int blocks_per_sm) {
  BlockPlan plan{job, shape, warps, tiles, blocks_per_sm, true};
  if (arch.has_wgmma() && warps % field::kWarpgroupWarps != 0) return std::nullopt;
  if (job == kTraining && (warps < kBlocksAcross || kPatchBlocks % (warps * tiles) != 0)) return std::nullopt;
  if (plan.threads() * blocks_per_sm > arch.threads_per_sm) return std::nullopt;
  const int room = std::min(arch.shared_bytes_per_block, arch.shared_bytes_each(blocks_per_sm));
  plan.shares_taps = job == kSampling || plan.shared_bytes() <= room;
  const bool is_last_resort = warps * tiles * blocks_per_sm <= kBlocksAcross;
  const int most_registers = field::register_budget(plan.segment());
  if (plan.shared_bytes() > room || (registers(arch, plan) > most_registers && !is_last_resort))
    return std::nullopt;
  return plan;
}

BlockPlan usual_plan(const cuda::Arch& arch, Job job, Shape shape) {
  struct Choice {
    Job job;
    int warps, tiles, blocks_per_sm;
  };
  // From the fastest on an H100.
  constexpr Choice kChoices[] = {{kTraining, 8, 2, 1},  {kTraining, 8, 1, 1},  {kTraining, 4, 1, 1},
                                 {kDecoding, 16, 2, 1}, {kDecoding, 12, 2, 1}, {kDecoding, 8, 2, 1},
                                 {kSampling, 16, 2, 1}, {kSampling, 12, 2, 1}, {kSampling, 8, 2, 1},
                                 {kSampling, 4, 2, 1},  {kSampling, 2, 2, 1}};
  for (const Choice& choice : kChoices) {
    if (choice.job != job) continue;
    if (auto plan = plan_block(arch, job, shape, choice.warps, choice.tiles, choice.blocks_per_sm))
      return *plan;
  }
  throw DeviceError(fmt::format("sm_{} has too little shared memory for {} inputs", arch.sm, shape.inputs()));
}

cuda::Program network_program(const BlockPlan& plan, const TexelFormat& texels) {
  constexpr std::array<std::array<const char*, 2>, 3> kKernels = {
      {{"train_texture", "train.cu"}, {"decode_region", "decode.cu"}, {"sample_places", "sample.cu"}}};
  cuda::Program result = program(kKernels[plan.job][0], kKernels[plan.job][1], definitions(plan, texels));
  result.shared_bytes = plan.shared_bytes();
  result.starts_early = plan.job == kTraining;
  return result;
}

cuda::Program update_program(Shape shape) {
  cuda::Program result = program("update_texture", "update.cu", definitions({kTraining, shape}, {}));
  result.starts_early = true;
  return result;
}

cuda::Program census_program() { return program("take_census", "census.cu"); }
cuda::Program draw_program() { return program("draw_values", "sweeps.cu"); }
cuda::Program freeze_program() { return program("freeze_values", "sweeps.cu"); }

cuda::Program unpack_program() {
  cuda::Program result = program("unpack_tiles", "unpack.cu");
  result.shared_bytes = kUnpackSharedBytes;
  return result;
}

std::vector<cuda::Program> programs_of(const TextureSet& set, const cuda::Arch& arch) {
  const Shape shape = set.contents().network.shape;
  const Finish& finish = set.contents().description.finish;
  std::vector<cuda::Program> all = {network_program(usual_plan(arch, kTraining, shape)),
                                    update_program(shape),
                                    census_program(),
                                    draw_program(),
                                    freeze_program(),
                                    unpack_program()};
  for (const char* sample : kSampleTypes)
    all.push_back(
        network_program(usual_plan(arch, kDecoding, shape), {sample, finish.channels, finish.mask_channel}));
  if (set.info().is_fixed_rate)
    all.push_back(
        network_program(usual_plan(arch, kSampling, shape), {"float", finish.channels, finish.mask_channel}));
  return all;
}

}  // namespace warpfuse::texture
