// Shared memory as TMA and wgmma lay it out, which also keeps ldmatrix clear of bank conflicts.
#pragma once

#include "linalg/cuda/kernels/shape.h"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::linalg {

/// Where the byte at `offset` goes in lines of `LineBytes`: the chunks of a line are permuted, differently
/// in each of 8 lines. The first line's address is a multiple of those 8 lines' size.
template <int LineBytes>
WARPFUSE_INLINE uint32_t swizzled(uint32_t offset) {
  return offset ^ (offset >> 3 & (LineBytes - kChunkBytes));
}

/// The address of the block's shared memory, aligned for any swizzle.
WARPFUSE_INLINE uint32_t shared_base() {
  extern __shared__ __align__(8 * kLineBytes) unsigned char aligned_memory[];
  return shared_address(aligned_memory);
}

template <class T>
WARPFUSE_INLINE T& shared_as(uint32_t address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

}  // namespace warpfuse::linalg
