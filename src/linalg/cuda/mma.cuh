// The tensor-core instructions that one warp runs by itself.
#pragma once

#include "linalg/cuda/half.cuh"

namespace warpfuse::linalg {

/// Reads four 8 x 8 cores from shared memory. Each lane gives the address of one row of one.
template <bool Transposed = false>
WARPFUSE_INLINE void load_cores(HalfPair* to, uint32_t address) {
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
  }
}

#if WARPFUSE_ARCH >= 90
/// The reverse.
WARPFUSE_INLINE void store_cores(uint32_t address, const HalfPair* from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3]));
}
#endif

/// One register of every lane is an 8 x 8 core. The whole warp must call this.
WARPFUSE_INLINE HalfPair transposed_core(HalfPair core) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(core));
  return core;
}

/// d (16 x 8) += a (16 x 16) * b (16 x 8).
WARPFUSE_INLINE void mma(float* d, const HalfPair* a, const HalfPair* b) {
#if WARPFUSE_ARCH >= 80
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." WARPFUSE_HALF "." WARPFUSE_HALF
               ".f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[2 * k]), "r"(a[2 * k + 1]), "r"(b[k]));
  }
#endif
}

// TF32, from sm_80 on, has the range of fp32 and the precision of fp16.

WARPFUSE_INLINE float round_to_tf32(float value) {
  uint32_t bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return float_from_bits(bits);
}

/// d (16 x 8) += a (16 x 8) * b (8 x 8).
WARPFUSE_INLINE void mma_tf32(float* d, const float* a, const float* b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
        "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

}  // namespace warpfuse::linalg
