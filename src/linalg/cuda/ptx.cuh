// Single instructions under names that say what they do. WARPFUSE_ARCH, the generation whose code path is
// being compiled, decides what may be used; __CUDA_ARCH__ may be newer.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

inline constexpr int kWarpSize = 32;

WARPFUSE_INLINE int lane_index() { return threadIdx.x % kWarpSize; }

/// Broadcasts what every lane has already. The compiler then knows that they have the same, and can keep it
/// in uniform registers, where TMA and wgmma want it. The whole warp must call it.
WARPFUSE_INLINE int warp_uniform(int value) { return __shfl_sync(~0U, value, 0); }

template <class T>
WARPFUSE_INLINE T warp_uniform(T value) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  int words[sizeof(T) / sizeof(int)];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = warp_uniform(word);
  memcpy(&value, words, sizeof(T));
  return value;
}

/// The whole warp must call it.
WARPFUSE_INLINE int warp_index() { return warp_uniform(static_cast<int>(threadIdx.x / kWarpSize)); }

template <class Combine>
WARPFUSE_INLINE float warp_reduce(float value, Combine combine) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

/// Over the four lanes that hold one row of a tensor core's result.
template <class Combine>
WARPFUSE_INLINE float quad_reduce(float value, Combine combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

WARPFUSE_INLINE float quad_sum(float value) {
  return quad_reduce(value, [](float a, float b) { return a + b; });
}

WARPFUSE_INLINE float warp_sum(float value) {
  return warp_reduce(value, [](float a, float b) { return a + b; });
}

WARPFUSE_INLINE float warp_max(float value) {
  return warp_reduce(value, [](float a, float b) { return fmaxf(a, b); });
}

/// Hides how an address was computed. The optimiser then adds constants to it, which instructions take for
/// free, where it might have rearranged the sum and spent a register on every access.
WARPFUSE_INLINE uint32_t opaque(uint32_t address) {
  asm("" : "+r"(address));
  return address;
}

template <class T>
WARPFUSE_INLINE T* opaque(T* global) {
  asm("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
  return global;
}

/// The optimiser moves neither the making nor the uses of `value` across this point, nor any access to
/// memory.
WARPFUSE_INLINE void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
WARPFUSE_INLINE void pin(int& value) { asm volatile("" : "+r"(value)::"memory"); }
WARPFUSE_INLINE void pin(uint32_t& value) { asm volatile("" : "+r"(value)::"memory"); }
WARPFUSE_INLINE void pin(char*& value) { asm volatile("" : "+l"(value)::"memory"); }

/// Calls `body.template operator()<I>()` for each I from Begin up to End.
template <int Begin, int End, class Body>
WARPFUSE_INLINE void unrolled(Body&& body) {
  if constexpr (Begin < End) {
    body.template operator()<Begin>();
    unrolled<Begin + 1, End>(body);
  }
}

template <bool Condition, class Then, class Otherwise>
struct Choice {
  using Type = Then;
};
template <class Then, class Otherwise>
struct Choice<false, Then, Otherwise> {
  using Type = Otherwise;
};

// ---- Special functions: one instruction each, with denormals flushed

/// Good to 22 bits, as are the next two.
WARPFUSE_INLINE float approximate_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

WARPFUSE_INLINE float approximate_inverse(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

WARPFUSE_INLINE float approximate_inverse_sqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Within 2^-22 for x from 1/2 to 2.
WARPFUSE_INLINE float approximate_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Good to 11 bits.
WARPFUSE_INLINE float approximate_tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// ---- Ordering

/// Lets the next kernel in the stream be launched now, rather than when this block ends.
WARPFUSE_INLINE void allow_next_kernel() {
#if WARPFUSE_ARCH >= 90
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until all kernels before this one have finished, and their writes show.
WARPFUSE_INLINE void await_earlier_kernels() {
#if WARPFUSE_ARCH >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// ptxas moves no instruction across this one, which otherwise only signals a profiler. Given a long run of
/// independent work, it starts so much at once that it spills.
WARPFUSE_INLINE void scheduling_fence() { asm volatile("pmevent 0;"); }

/// Unlike __syncthreads, it may be reached by different warps through different code.
WARPFUSE_INLINE void block_barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }

/// Barrier `id`, from 1 on, is for some of a block's warps. `threads` counts those that wait and those that
/// signal.
WARPFUSE_INLINE void await_signal(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

WARPFUSE_INLINE void signal(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// Orders this thread's writes to shared memory before its use by Hopper's copy engine or tensor cores.
WARPFUSE_INLINE void publish_to_async_units() {
#if WARPFUSE_ARCH == 90
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// A barrier after which tensor cores, too, see what any thread wrote to shared memory before it.
WARPFUSE_INLINE void publish_shared() {
  publish_to_async_units();
  block_barrier();
}

/// Of the whole block, always in the same order, and valid in every thread. `scratch` is shared memory with
/// a float for each warp.
WARPFUSE_INLINE float block_sum(float value, float* scratch) {
  value = warp_sum(value);
  scratch[threadIdx.x / kWarpSize] = value;
  block_barrier();
  return warp_sum(lane_index() * kWarpSize < blockDim.x ? scratch[lane_index()] : 0);
}

// ---- Memory

WARPFUSE_INLINE unsigned char* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char memory[];
  return memory;
}

WARPFUSE_INLINE uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

WARPFUSE_INLINE void prefetch_to_l1(const void* global) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

WARPFUSE_INLINE void prefetch_to_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/// Starts copying 16 bytes or, unless `is_inside`, zeros. On Turing the copy is complete on return.
WARPFUSE_INLINE void start_chunk_copy(uint32_t shared, const void* global, bool is_inside = true) {
#if WARPFUSE_ARCH >= 80
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared), "l"(global),
               "r"(is_inside ? 16 : 0)
               : "memory");
#else
  *static_cast<uint4*>(__cvta_shared_to_generic(shared)) =
      is_inside ? __ldcg(static_cast<const uint4*>(global)) : uint4{};
#endif
}

WARPFUSE_INLINE void end_copy_group() {
#if WARPFUSE_ARCH >= 80
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int Unfinished>
WARPFUSE_INLINE void await_copy_groups() {
#if WARPFUSE_ARCH >= 80
  asm volatile("cp.async.wait_group %0;" ::"n"(Unfinished) : "memory");
#endif
}

/// The whole block starts copying; both ends are aligned to 16 bytes, and `bytes` is rounded up to that.
WARPFUSE_INLINE void start_copy_to_shared(void* shared, const void* global, int bytes) {
  auto* to = static_cast<uint4*>(shared);
  const auto* from = static_cast<const uint4*>(global);
  for (int i = threadIdx.x; i * 16 < bytes; i += blockDim.x) {
#if WARPFUSE_ARCH >= 80
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to + i)), "l"(from + i)
                 : "memory");
#else
    to[i] = from[i];
#endif
  }
}

WARPFUSE_INLINE void finish_copy_to_shared() {
#if WARPFUSE_ARCH >= 80
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  publish_shared();
}

/// Predicated rather than branched round, which an `if` would be.
WARPFUSE_INLINE void add_to_shared_if(bool condition, int* sum, int value) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p red.shared.add.s32 [%1], %2;}" ::"r"(+condition),
               "r"(shared_address(sum)), "r"(value)
               : "memory");
}

/// For values that are not negative, whose bits are in the same order. The whole warp must call it.
WARPFUSE_INLINE void raise_global_maximum(float* maximum, float value) {
  value = warp_max(value);
  if (lane_index() == 0 && value > __ldcg(maximum))
    atomicMax(reinterpret_cast<int*>(maximum), __float_as_int(value));
}

/// The most floats that add_to_global adds with one instruction.
inline constexpr int kWidestAdd =
    WARPFUSE_ARCH >= 90 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1201 ? 4 : 1;

/// Adds `values` atomically to consecutive floats, which are aligned to their total size.
template <int N>
WARPFUSE_INLINE void add_to_global(float* sums, const float (&values)[N]) {
  if constexpr (N <= kWidestAdd && N == 4) {
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(sums), "f"(values[0]), "f"(values[1]),
                 "f"(values[2]), "f"(values[3]));
  } else if constexpr (N <= kWidestAdd && N == 2) {
    asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" ::"l"(sums), "f"(values[0]), "f"(values[1]));
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) asm volatile("red.global.add.f32 [%0], %1;" ::"l"(sums + i), "f"(values[i]));
  }
}

}  // namespace warpfuse::linalg
