#include "linalg/ragged/cuda/conv_tilings.h"

#include <fmt/core.h>

#include <algorithm>

#include "linalg/ragged/cuda/conv_forecast.h"

namespace warpfuse::ragged {
namespace {

struct Block {
  int warps;
  int strips;
  int blocks_per_sm;
};

constexpr Block kHopperBlocks[] = {{4, 1, 2}, {4, 2, 2}, {8, 1, 1}, {8, 1, 2}, {12, 1, 1}};
constexpr Block kPortableBlocks[] = {{4, 1, 1}, {4, 1, 2}, {4, 2, 2}, {8, 1, 1}, {8, 2, 1}};
constexpr int kMaxTileSlabs = 8;

bool suits(const ConvProblem& problem, const ConvShape& shape) {
  const int narrower_tiles = shape.tile_slabs - (problem.epilogue.is_gated ? 2 : 1);
  const bool is_needlessly_wide = narrower_tiles > 0 && ceil_div(problem.sum_slabs, narrower_tiles) ==
                                                            ceil_div(problem.sum_slabs, shape.tile_slabs);
  return !is_needlessly_wide && (!problem.epilogue.is_gated || shape.tile_slabs % 2 == 0) &&
         problem.input_slabs % (shape.splits * shape.step_slabs) == 0 &&
         (shape.splits == 1 || !problem.epilogue.normalizes);
}

/// Gives the shape as many stages as fit and are of use. Returns false if that is too few.
bool choose_stages(const cuda::Arch& arch, const ConvProblem& problem, ConvShape& shape) {
  const int chunks = problem.input_slabs / (shape.splits * shape.step_slabs);
  const int most = shape.is_hopper ? 16 : arch.sm < 80 ? 2 : 4;
  for (int stages = most; stages >= (shape.is_hopper && !shape.keeps_weights ? 3 : 2); --stages) {
    shape.weight_stages = shape.keeps_weights ? chunks : stages;
    shape.input_stages = shape.keeps_weights ? stages - 1 : ceil_div(stages - 1, shape.taps()) + 1;
    if (shape.splits > 1) shape.input_stages = std::min(shape.input_stages, chunks);
    if (shape.shared_bytes() <= arch.shared_bytes_each(shape.blocks_per_sm)) return true;
  }
  return false;
}

}  // namespace

std::vector<ConvShape> conv_shapes(const cuda::Arch& arch, const ConvProblem& problem) {
  // On Turing, loads to shared memory pass through them.
  const int copying_registers = arch.sm < 80 ? 24 : 0;
  std::vector<ConvShape> shapes;
  const auto consider = [&](const ConvTiling& tiling) {
    ConvShape shape{tiling, arch.has_wgmma(), problem.size,
                    round_up(problem.size / 2 * (problem.max_width + 1), 2), problem.epilogue};
    if (suits(problem, shape) && shape.sum_registers() <= 128 &&
        shape.free_registers() >= copying_registers && choose_stages(arch, problem, shape))
      shapes.push_back(shape);
  };
  using Blocks = std::span<const Block>;
  for (const auto [warps, strips, blocks] :
       arch.has_wgmma() ? Blocks(kHopperBlocks) : Blocks(kPortableBlocks)) {
    for (int tile_slabs = 1; tile_slabs <= kMaxTileSlabs; ++tile_slabs) {
      for (int step_slabs = 1; step_slabs <= 4; ++step_slabs) {
        const int most_splits = arch.has_wgmma() && warps * strips == 4 ? 4 : 1;
        for (int splits = 1; splits <= most_splits; ++splits) {
          consider({warps, strips, tile_slabs, step_slabs, blocks, splits, false});
          if (arch.has_wgmma() && problem.size > 1)
            consider({warps, strips, tile_slabs, step_slabs, blocks, splits, true});
        }
      }
    }
  }
  return shapes;
}

std::vector<ConvShape> choose_conv_shapes(const cuda::Arch& arch, int sm_count, const ConvProblem& problem,
                                          std::span<const int> rows, double accepted_loss) {
  const std::vector<ConvShape> all = conv_shapes(arch, problem);
  std::vector<ConvShape> chosen;
  // The largest batches have the first choice.
  for (size_t left = rows.size(); left > 0; --left) {
    const auto cycles = [&](const ConvShape& shape) {
      return forecast_cycles(problem, shape, rows[left - 1], sm_count);
    };
    const ConvShape best = std::ranges::min(all, {}, cycles);
    const ConvShape known = chosen.empty() ? best : std::ranges::min(chosen, {}, cycles);
    chosen.push_back(cycles(known) <= (1 + accepted_loss) * cycles(best) ? known : best);
  }
  return {chosen.rbegin(), chosen.rend()};
}

int tile_count(const ConvProblem& problem, const ConvShape& shape, int rows) {
  return ceil_div(rows, shape.tile_rows()) * ceil_div(problem.sum_slabs, shape.tile_slabs);
}

int block_count(const ConvProblem& problem, const ConvShape& shape, int rows, int sm_count) {
  const int tiles = tile_count(problem, shape, rows);
  if (!shape.is_hopper || shape.splits > 1) return tiles * shape.splits;
  const int group = shape.keeps_weights ? ceil_div(problem.sum_slabs, shape.tile_slabs) : 1;
  return std::min(tiles, std::max(1, sm_count * shape.blocks_per_sm / group) * group);
}

std::string to_string(const ConvShape& shape) {
  std::string text = fmt::format("{}x{}x{} warps={} stages={}+{} blocks={}", shape.tile_rows(),
                                 shape.tile_slabs * kSlabChannels, shape.step_slabs * kSlabChannels,
                                 shape.warps, shape.weight_stages, shape.input_stages, shape.blocks_per_sm);

  if (shape.splits > 1) text += fmt::format(" splits={}", shape.splits);
  return shape.keeps_weights ? text + " keeps-weights" : text;
}

}  // namespace warpfuse::ragged
