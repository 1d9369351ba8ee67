// The elementary functions on the special function unit, for results that are about to be rounded to 16 bits.
// That unit gives 16 results a cycle where tensor cores want 64, so each takes as few of them as it can.
#pragma once

#include "field/formulas/elementary.h"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

struct FastMath {
  static constexpr float kLn2 = 0.693147181F;

  static WARPFUSE_INLINE float exp(float x) { return linalg::approximate_exp2(x * (1 / kLn2)); }
  static WARPFUSE_INLINE float log1p(float x) { return linalg::approximate_log2(1 + x) * kLn2; }
  static WARPFUSE_INLINE float tanh(float x) { return linalg::approximate_tanh(x); }
  static WARPFUSE_INLINE float sigmoid(float x) { return 0.5F * tanh(0.5F * x) + 0.5F; }
  static WARPFUSE_INLINE float sin(float x) { return __sinf(x); }
  static WARPFUSE_INLINE float cos(float x) { return __cosf(x); }
  static WARPFUSE_INLINE float inverse_sqrt(float x) { return linalg::approximate_inverse_sqrt(x); }
  static WARPFUSE_INLINE float inverse(float x) { return linalg::approximate_inverse(x); }
};

using Fast = Differentiable<FastMath>;

}  // namespace warpfuse::field
