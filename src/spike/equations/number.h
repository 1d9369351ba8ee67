// The number types of the equations. `R` is a float on the GPU, where a thread has one neuron, and `Lanes` on
// the CPU, which has a whole tile at once. Both have the arithmetic operators, comparisons and `?:`, so a
// choice that differs between neurons is written with `?:`, and `if` is for choices that a layer shares.
#pragma once

#include "warpfuse/base/portable.h"

#ifndef __CUDACC_RTC__
#include <atomic>
#endif

// For loops whose arrays must stay in registers on the CPU too.
#ifdef __CUDACC_RTC__
#define WARPFUSE_UNROLL_ON_BOTH WARPFUSE_UNROLL
// For loops whose loads a GPU should start several turns ahead.
#define WARPFUSE_UNROLL_TO_WAIT_LESS _Pragma("unroll 4")
#else
#define WARPFUSE_UNROLL_TO_WAIT_LESS
#define WARPFUSE_UNROLL_ON_BOTH _Pragma("GCC unroll 8")
#endif

namespace warpfuse::spike {

/// Neurons lie in tiles of so many, each within one pool.
inline constexpr int kLanes = 8;

/// A crew shares a loop over a pool's units. It is a warp on the GPU, and one thread on the CPU.
inline constexpr int kGpuCrewSize = 32;

template <class R>
inline constexpr int kLanesOf = sizeof(R) / sizeof(float);

#ifdef __CUDACC_RTC__

WARPFUSE_INLINE float exponential(float x) { return __expf(x); }
WARPFUSE_INLINE float lane_of(float x, int /*lane*/) { return x; }
WARPFUSE_INLINE int32_t truncated(float x) { return __float2int_rz(x); }
WARPFUSE_INLINE float to_real(int32_t x) { return __int2float_rn(x); }
WARPFUSE_INLINE int32_t bits_of(float x) { return __float_as_int(x); }
WARPFUSE_INLINE float real_from_bits(int32_t bits) { return __int_as_float(bits); }
WARPFUSE_INLINE float magnitude(float x) { return fabsf(x); }
WARPFUSE_INLINE bool any(bool condition) { return condition; }
WARPFUSE_INLINE void raise_to(int32_t& shared, int32_t value) { atomicMax(&shared, value); }

/// For what another block may have written during this kernel, which a stale L1 cache must not answer.
template <class T>
WARPFUSE_INLINE T read_shared(const T* address) {
  return __ldcg(address);
}

/// Keeps the optimiser from working an address out anew in each turn of a loop.
WARPFUSE_INLINE float* worked_out(float* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// Keeps it from holding on to all that follows from a value, through a whole loop and in registers.
WARPFUSE_INLINE void forget(int& value) { asm volatile("" : "+r"(value)); }

template <class R, class Function>
WARPFUSE_INLINE R by_lane(Function function) {
  return function(0);
}

inline constexpr int kCrewSize = kGpuCrewSize;
WARPFUSE_INLINE int crew_rank() { return threadIdx.x % kCrewSize; }
WARPFUSE_INLINE float crew_sum(float x) {
  for (int distance = kCrewSize / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
  return x;
}

#else

// NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias
typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float))));
typedef int32_t IntLanes __attribute__((vector_size(kLanes * sizeof(float))));
// NOLINTEND(modernize-use-using)

WARPFUSE_INLINE float lane_of(Lanes x, int lane) { return x[lane]; }
WARPFUSE_INLINE IntLanes truncated(Lanes x) { return __builtin_convertvector(x, IntLanes); }
WARPFUSE_INLINE Lanes to_real(IntLanes x) { return __builtin_convertvector(x, Lanes); }
WARPFUSE_INLINE IntLanes bits_of(Lanes x) { return __builtin_bit_cast(IntLanes, x); }
WARPFUSE_INLINE Lanes real_from_bits(IntLanes bits) { return __builtin_bit_cast(Lanes, bits); }

WARPFUSE_INLINE bool any(IntLanes condition) {
  condition |= __builtin_shufflevector(condition, condition, 4, 5, 6, 7, 0, 1, 2, 3);
  condition |= __builtin_shufflevector(condition, condition, 2, 3, 0, 1, 6, 7, 4, 5);
  return (condition[0] | condition[1]) != 0;
}

/// Good to 3e-7, relatively. Results stay finite, so that sigmoids need no guard.
WARPFUSE_INLINE Lanes exponential(Lanes x) {
  constexpr float kLimit = 80;
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  constexpr int kMantissaBits = 23;
  x = x > -kLimit ? x : -kLimit;
  x = x < kLimit ? x : kLimit;
  const Lanes shifted = x * 1.44269504F + kRounder, n = shifted - kRounder;
  const Lanes r = x - n * 0.693359375F + n * 2.12194440e-4F, square = r * r;
  const Lanes tail =
      (1.0F / 2 + r * (1.0F / 6)) + square * (1.0F / 24 + r * (1.0F / 120) + square * (1.0F / 720));
  return real_from_bits(bits_of(1 + r + square * tail) + (bits_of(shifted) << kMantissaBits));
}

inline void raise_to(int32_t& shared, int32_t value) {
  const std::atomic_ref word(shared);
  for (int32_t seen = word; seen < value && !word.compare_exchange_weak(seen, value);) {
  }
}

template <class T>
WARPFUSE_INLINE T read_shared(const T* address) {
  return *address;
}

WARPFUSE_INLINE float* worked_out(float* address) { return address; }
WARPFUSE_INLINE void forget(int& /*value*/) {}

/// For the little that does not vectorise. `function` is given the lane.
template <class R, class Function>
WARPFUSE_INLINE R by_lane(Function function) {
  R result{};
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = function(lane);
  return result;
}

inline constexpr int kCrewSize = 1;
WARPFUSE_INLINE int crew_rank() { return 0; }
WARPFUSE_INLINE float crew_sum(float x) { return x; }

#endif

template <class R>
using IntOf = decltype(truncated(R{}));

template <class R>
WARPFUSE_INLINE R splat(float x) {
  return x - R{};
}

template <class A, class B>
WARPFUSE_INLINE auto larger(A a, B b) {
  return a > b ? a : b;
}

template <class A, class B>
WARPFUSE_INLINE auto smaller(A a, B b) {
  return a < b ? a : b;
}

template <class R>
WARPFUSE_INLINE R clamped(R x, float low, float high) {
  return smaller(larger(x, low), high);
}

template <class R>
WARPFUSE_INLINE R magnitude(R x) {
  return larger(x, -x);
}

template <class R>
WARPFUSE_INLINE R sigmoid(R x) {
  return 1 / (1 + exponential(-x));
}

template <class R>
WARPFUSE_INLINE R power(R x, float exponent) {
  return by_lane<R>([&](int lane) { return powf(lane_of(x, lane), exponent); });
}

/// Closes the share `rate` of the gap.
template <class R, class Rate, class Goal>
WARPFUSE_INLINE void approach(R& x, Goal goal, Rate rate) {
  x += rate * (goal - x);
}

/// The lanes that begin at `first`.
template <class R>
WARPFUSE_INLINE R& lanes_at(float* first) {
  return *reinterpret_cast<R*>(first);
}

template <class R>
WARPFUSE_INLINE IntOf<R>& lanes_at(int32_t* first) {
  return *reinterpret_cast<IntOf<R>*>(first);
}

}  // namespace warpfuse::spike
