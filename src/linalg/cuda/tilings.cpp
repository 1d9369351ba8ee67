#include "linalg/cuda/tilings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/cuda/occupancy.h"

namespace warpfuse::linalg {
namespace {

// With one, a warp would wait for each slab to leave before it wrote the next.
constexpr int kFewestSlots = 2;
// Except on Hopper, where a block has its SM to itself.
constexpr int kMostNaturalStages = 4;

int sum_registers(const KernelShape& shape) {
  const int strip = shape.warp_cols() / 2;
  const int sums = shape.strips() * strip;
  return sums + (!shape.adds_steps ? 0 : shape.is_hopper() ? strip : sums);
}

/// The rest go to addresses, to the epilogue and, except on Hopper, to operands.
int most_sum_registers(const KernelShape& shape, const Route& route) {
  if (route.custom_epilogue) return shape.engine == Engine::kFma || shape.math_warps() > 8 ? 64 : 128;
  // From sm_100 to sm_110, mma.sync widens fp8 to fp16 first, in registers.
  const bool widens = is_fp8(shape.a_type) && route.arch.sm >= 100 && route.arch.sm <= 110;
  if (!shape.is_hopper()) return widens ? 64 : 128;
  const Problem& problem = route.problem;
  const auto& [scale, other_scale, addend, bias] = problem.terms;
  const bool is_curved = problem.activation != Activation::kNone && problem.activation != Activation::kReLU;
  const bool is_light =
      !scale && !other_scale && !addend && !is_curved && (!bias || shape.store == Store::kTma);
  const int epilogue = is_light ? 0 : 32;
  if (shape.math_warps() <= 8) return 192 - epilogue;
  return shape.wgmma_cols() <= 192 ? 128 - epilogue : 96;
}

int registers(const KernelShape& shape) {
  return std::min(255, sum_registers(shape) + 8 * shape.strips() + shape.warp_cols() / 2 + 40);
}

/// Each thread loads as many chunks as the others, all at the same place in their lines.
bool is_shared_evenly(const KernelShape& shape, int rows, bool is_k_major) {
  const int pass_bytes = shape.threads() * kChunkBytes;
  return rows * shape.step_bytes() % pass_bytes == 0 &&
         (is_k_major || pass_bytes % (rows * bytes_of(shape.a_type)) == 0);
}

std::string why_not_offered(const TilingChoices& choices, const Tiling& tiling) {
  const std::tuple<const char*, int, const std::vector<int64_t>&> members[] = {
      {"tile_m", tiling.tile_m, choices.tile_m},       {"tile_n", tiling.tile_n, choices.tile_n},
      {"tile_k", tiling.tile_k, choices.tile_k},       {"stages", tiling.stages, choices.stages},
      {"teams", tiling.teams, choices.teams},          {"cluster_m", tiling.cluster_m, choices.cluster},
      {"cluster_n", tiling.cluster_n, choices.cluster}};
  for (const auto& [name, value, offered] : members) {
    if (std::ranges::count(offered, value) == 0)
      return fmt::format("{} is {}, but may be {}", name, value, fmt::join(offered, ", "));
  }
  return tiling.splits < 1 ? "there must be at least 1 split" : "";
}

/// For a tiling that is offered.
std::string why_too_large(const Route& route, const Tiling& tiling) {
  if (tiling.cluster_m * tiling.cluster_n > 2) return "a cluster has at most 2 blocks";
  if (route.custom_epilogue && tiling.splits > 1) return "a custom epilogue cannot follow splits";
  const KernelShape shape = shape_of(route, tiling, tiling.splits > 1);
  if (sum_registers(shape) > most_sum_registers(shape, route) ||
      (!shape.is_hopper() && shape.math_warps() > 8) || (tiling.teams > 1 && shape.strips() > 2))
    return "its sums do not fit the registers";
  if (!shape.is_hopper() && !(is_shared_evenly(shape, shape.tile_m, shape.a_is_k_major) &&
                              is_shared_evenly(shape, shape.tile_n, shape.b_is_k_major)))
    return "an operand's stage cannot be shared evenly among its threads";
  if (shape.shared_bytes() > route.arch.shared_bytes_per_block) return "its stages do not fit shared memory";
  if (tiling.splits > 1 && Route::sums_bytes(route.whole()) > kMaxSplitBytes / tiling.splits)
    return "the sums of its splits do not fit the workspace";
  return {};
}

}  // namespace

TilingChoices choices_for(const Route& route) {
  const int64_t line = kLineBytes / bytes_of(route.problem.a.type);
  if (route.engine == Engine::kWgmma) {
    return {{64, 128, 192, 256},
            {16, 32, 48, 64, 96, 128, 160, 192, 224, 256},
            {line},
            {2, 3, 4, 5, 6, 7, 8, 10, 12},
            {1, 2},
            {1, 2}};
  }
  const std::vector<int64_t> heights = {32, 64, 96, 128, 256}, widths = {32, 64, 128, 256};
  // Turing holds the next stage in registers, which have room for only a short one.
  if (route.arch.sm < 80) return {heights, widths, {line / 2}, {2}, {1}, {1}};
  return {heights, widths, {line / 2, line}, {2, 3, 4, 5, 6}, {1}, {1}};
}

std::string obstacle_to(const Route& route, const Tiling& tiling) {
  const std::string objection = why_not_offered(choices_for(route), tiling);
  return objection.empty() ? why_too_large(route, tiling) : objection;
}

int natural_stages(const Route& route, Tiling tiling) {
  const std::vector<int64_t> offered = choices_for(route).stages;
  const auto shape_with = [&](int64_t stages) {
    tiling.stages = static_cast<int>(stages);
    return shape_of(route, tiling, tiling.splits > 1);
  };
  const KernelShape fewest = shape_with(offered.front());
  int natural = fewest.stages;
  for (const int64_t stages : offered) {
    const KernelShape shape = shape_with(stages);
    if (shape.shared_bytes() > route.arch.shared_bytes_per_block) break;
    if (shape.is_hopper() ? shape.slots < std::min(kFewestSlots, fewest.slots)
                          : stages > kMostNaturalStages || blocks_per_sm(route.arch, shape) <
                                                               std::min(2, blocks_per_sm(route.arch, fewest)))
      break;
    natural = shape.stages;
  }
  return natural;
}

std::vector<Tiling> natural_tilings(const Route& route) {
  const TilingChoices choices = choices_for(route);
  std::vector<Tiling> tilings = {{}};
  const auto vary = [&](int Tiling::*member, const std::vector<int64_t>& values) {
    std::vector<Tiling> varied;
    for (const Tiling& tiling : tilings) {
      for (const int64_t value : values) varied.emplace_back(tiling).*member = static_cast<int>(value);
    }
    tilings = std::move(varied);
  };
  vary(&Tiling::tile_m, choices.tile_m);
  vary(&Tiling::tile_n, choices.tile_n);
  vary(&Tiling::tile_k, choices.tile_k);
  vary(&Tiling::stages, {choices.stages.front()});
  vary(&Tiling::teams, choices.teams);
  vary(&Tiling::cluster_m, choices.cluster);
  vary(&Tiling::cluster_n, choices.cluster);
  std::erase_if(tilings, [&](const Tiling& tiling) { return !why_too_large(route, tiling).empty(); });
  for (Tiling& tiling : tilings) tiling.stages = natural_stages(route, tiling);
  return tilings;
}

KernelShape shape_of(const Route& route, const Tiling& tiling, bool is_split) {
  const Problem& problem = route.problem;
  const bool is_hopper = route.engine == Engine::kWgmma;
  KernelShape shape{.engine = route.engine,
                    .a_type = problem.a.type,
                    .b_type = problem.b.type,
                    .d_type = !is_split                    ? problem.d.type
                              : is_integer(problem.a.type) ? Type::kS32
                                                           : Type::kF32,
                    .a_is_k_major = route.a.is_k_major,
                    .b_is_k_major = route.b.is_k_major,
                    .gathers = route.gathers,
                    .by_position = route.coverage.has_value(),
                    .adds_steps = route.adds_steps,
                    .store = !is_split   ? route.store
                             : is_hopper ? Store::kTma
                                         : Store::kChunks,
                    .tile_m = tiling.tile_m,
                    .tile_n = tiling.tile_n,
                    .tile_k = tiling.tile_k,
                    .stages = tiling.stages,
                    .teams = tiling.teams,
                    .cluster_m = tiling.cluster_m,
                    .cluster_n = tiling.cluster_n,
                    .loaded_m = tiling.tile_m,
                    .slots = 1};
  if (is_hopper && route.a.is_k_major && tiling.tile_m == 64 && problem.m <= 32)
    shape.loaded_m = problem.m <= 16 ? 16 : 32;
  if (shape.store == Store::kTma) {
    const int spare_slots = (route.arch.shared_bytes_per_block - shape.shared_bytes()) / shape.slots_bytes();
    shape.slots = std::clamp(1 + spare_slots, 1, shape.strips() * shape.warp_cols() / shape.slab_cols());
  }
  return shape;
}

int blocks_per_sm(const cuda::Arch& arch, const KernelShape& shape) {
  if (shape.is_hopper()) return 1;
  return cuda::occupancy_of(arch, {registers(shape), shape.shared_bytes()}, shape.threads()).blocks_per_sm;
}

std::string name_of(const Route& route, const Tiling& tiling) {
  const Problem& problem = route.problem;
  std::string name = route.engine == Engine::kWgmma ? "wgmma_"
                     : route.engine == Engine::kMma ? "mma_"
                                                    : "fma_";
  name += problem.math == Math::kFp32 ? name_of(problem.a.type) : name_of(problem.math);
  if (problem.b.type != problem.a.type) name += name_of(problem.b.type);
  name += fmt::format("_{}x{}_{}x{}_", tiling.tile_m, tiling.tile_n, tiling.tile_k, tiling.stages);
  // As in BLAS, t is row-major and n column-major.
  name += route.gathers ? "nhwc"
                        : fmt::format("{}{}", route.a.is_k_major ? 't' : 'n', route.b.is_k_major ? 'n' : 't');
  if (tiling.teams > 1) name += "_teams2";
  if (tiling.cluster_m * tiling.cluster_n > 1)
    name += fmt::format("_cluster{}x{}", tiling.cluster_m, tiling.cluster_n);
  if (route.coverage) name += "_positions";
  return name;
}

}  // namespace warpfuse::linalg
