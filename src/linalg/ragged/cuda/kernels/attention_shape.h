// What attention's kernel is compiled for, and its arguments. The host reads this too.
#pragma once

#include "linalg/ragged/cuda/kernels/layout.h"

namespace warpfuse::ragged {

struct AttentionShape {
  /// Of one head.
  int key_slabs;
  int value_slabs;
  /// Each warp has so many strips of 16 queries.
  int warps;
  int strips;
  /// In one step.
  int keys;
  int blocks_per_sm;

  WARPFUSE_INLINE constexpr int threads() const { return 32 * warps; }
  WARPFUSE_INLINE constexpr int queries() const { return 16 * strips * warps; }
  WARPFUSE_INLINE constexpr int stage_bytes() const { return (key_slabs + value_slabs) * keys * kRowBytes; }
  WARPFUSE_INLINE constexpr int shared_bytes() const { return 2 * stage_bytes(); }
};

struct AttentionArguments {
  Batch batch;
  /// The heads' queries, then their keys, then their values, each in whole slabs.
  const char* input;
  char* output;
  int query_heads;
  /// Consecutive query heads share one.
  int key_heads;
  /// The most that any image needs.
  int blocks_per_head;
};

}  // namespace warpfuse::ragged
