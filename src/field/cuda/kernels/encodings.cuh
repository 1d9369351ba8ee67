// Every type that the generated text ahead of an encoding's kernel may name.
#pragma once

#include "field/cuda/kernels/grid_part.cuh"
#include "field/cuda/kernels/harmonics_part.cuh"
#include "field/cuda/kernels/separable_parts.cuh"
#include "field/formulas/reduction.h"

namespace warpfuse::field {

/// Calls `visit.template operator()<Step>()` for each in order.
template <ReductionStep... Steps>
struct ReductionList {
  template <class Visit>
  static WARPFUSE_INLINE void for_each([[maybe_unused]] Visit&& visit) {
    (visit.template operator()<Steps>(), ...);
  }
};

}  // namespace warpfuse::field
