// A grid's kernels, and which of its levels they serve from shared memory. Those are always the first few:
// the ones before the first that is too large.
#pragma once

#include <cstdint>
#include <vector>

#include "field/cuda/kernels/arguments.h"
#include "field/cuda/part_types.h"
#include "runtime/cuda/arch.h"
#include "runtime/cuda/program.h"

namespace warpfuse::field {

/// What a pass over the batch needs of an encoding.
struct EncodingNeeds {
  bool features = false;
  bool table_gradient = false;
  bool input_gradient = false;
  /// Set if a fused network computes by itself whatever features it can.
  bool only_grids_and_reductions = false;
};

struct GridPlan {
  GridPlan(const EncodingLayout& layout, const EncodingPart& part, const EncodingFormat& format,
           const cuda::Arch& arch, const EncodingNeeds& needs);

  int n_levels;
  int64_t first_param;
  int64_t n_params;
  // Of one sample.
  int input_bytes;
  int level_bytes;  ///< its features or their deltas

  int levels_gathered_in_shared = 0;
  int gather_shared_bytes = 0;
  /// The levels up to this one, though too large for shared memory, stay in an SM's L1 cache.
  int levels_cached_in_l1 = 0;

  int levels_scattered_in_shared = 0;
  int scatter_shared_bytes = 0;
  std::vector<GridSlice> slices;

  std::vector<cuda::Program> programs;
};

/// Into how many parts to cut each of `jobs`, so that blocks that take a whole SM each fill whole waves.
int parts_to_fill_waves(int jobs, int sm_count);

}  // namespace warpfuse::field
