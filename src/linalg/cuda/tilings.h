// The tilings that each main kernel has, and which of them fit an SM. Needs no GPU.
#pragma once

#include <string>
#include <vector>

#include "linalg/cuda/route.h"
#include "linalg/tiling.h"

namespace warpfuse::linalg {

/// What each of a Tiling's members may be.
struct TilingChoices {
  std::vector<int64_t> tile_m;
  std::vector<int64_t> tile_n;
  std::vector<int64_t> tile_k;
  std::vector<int64_t> stages;
  std::vector<int64_t> teams;
  /// Along either side.
  std::vector<int64_t> cluster;
};

TilingChoices choices_for(const Route& route);

/// Why it cannot run, or empty.
std::string obstacle_to(const Route& route, const Tiling& tiling);

/// As many as fit, without crowding out a block that the registers have room for.
int natural_stages(const Route& route, Tiling tiling);

/// Those with no obstacle, with their natural stages and unsplit.
std::vector<Tiling> natural_tilings(const Route& route);

/// If it `is_split`, the kernel writes plain sums to the workspace, in place of D.
KernelShape shape_of(const Route& route, const Tiling& tiling, bool is_split);

/// From an estimate of its registers.
int blocks_per_sm(const cuda::Arch& arch, const KernelShape& shape);

std::string name_of(const Route& route, const Tiling& tiling);

}  // namespace warpfuse::linalg
