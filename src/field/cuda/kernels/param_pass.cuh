// Passes over parameters, kParamsPerThread at a time.
#pragma once

#include "field/cuda/kernels/working_copy.h"
#include "linalg/cuda/half.cuh"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

using namespace linalg;

template <int N, class T>
WARPFUSE_INLINE Packed<T, N>& at(T* array, uint32_t index) {
  return *reinterpret_cast<Packed<T, N>*>(array + index);
}

WARPFUSE_INLINE uint32_t my_first_param() {
  return (blockIdx.x * kParamThreads + threadIdx.x) * kParamsPerThread;
}

/// Calls `body.template operator()<N>(index)` for the thread's parameters: all at once if they may go
/// `together`, and otherwise, or at the very end, singly.
template <class Body>
WARPFUSE_INLINE void for_my_params(uint32_t n_params, Body&& body, bool together = true) {
  const uint32_t first = my_first_param();
  const uint32_t end = first + kParamsPerThread;
  if (together && end <= n_params) return body.template operator()<kParamsPerThread>(first);
#pragma unroll 1
  for (uint32_t index = first; index < min(end, n_params); ++index) body.template operator()<1>(index);
}

}  // namespace warpfuse::field
