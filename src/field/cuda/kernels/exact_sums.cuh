#pragma once

#include "field/cuda/kernels/arguments.h"

namespace warpfuse::field {

/// A level's gradient in 64-bit fixed point, once its largest share is known. A chunk has at most 2^20
/// samples of 2^7 corners, so sums of shares up to 2^35 steps stay under 2^63.
struct ExactSums {
  int64_t* sums;
  float step;

  WARPFUSE_INLINE ExactSums(const GridArguments& arguments, int level)
      : sums(arguments.exact_sums), step(fmaxf(arguments.largest_shares[level] * 0x1p-35F, 0x1p-126F)) {}

  /// If any share is not finite, neither is the step, and a count marks the parameters that this spoils.
  WARPFUSE_INLINE void add(uint32_t param, float value) const {
    const int64_t steps = isinf(step) ? 1 : __float2ll_rn(value * (1 / step));
    atomicAdd(reinterpret_cast<uint64_t*>(sums + param), static_cast<uint64_t>(steps));
  }
};

}  // namespace warpfuse::field
