// Which levels of a grid are served from shared memory. Those are always the first few: the ones
// before the first that is too large.
#pragma once

#include <cstdint>
#include <vector>

#include "field/cuda/kernels/arguments.h"
#include "field/cuda/programs.h"

namespace warpfuse::field {

struct GridPlan {
  GridPlan(const EncodingLayout& layout, Owner owner, const cuda::Arch& arch);

  int levels_gathered_in_shared = 0;
  int gather_shared_bytes = 0;
  /// The levels up to this one, though too large for shared memory, stay in an SM's L1 cache.
  int levels_cached_in_l1 = 0;

  int levels_scattered_in_shared = 0;
  int scatter_shared_bytes = 0;
  std::vector<GridSlice> slices;
};

/// Into how many parts to cut each of `jobs`, so that blocks that take a whole SM each fill whole waves.
int parts_to_fill_waves(int jobs, int sm_count);

}  // namespace warpfuse::field
