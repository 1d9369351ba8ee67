// The ground for headers that both the host compiler and NVRTC read. NVRTC has no standard library, so such
// headers include only this one and each other.
#pragma once

#ifdef __CUDACC_RTC__

#define WARPFUSE_INLINE __device__ __forceinline__
#define WARPFUSE_UNROLL _Pragma("unroll")

namespace warpfuse {
using int32_t = int;
using int64_t = long long;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

WARPFUSE_INLINE int32_t saturating_int(float x) { return __float2int_rz(x); }
WARPFUSE_INLINE float float_from_bits(uint32_t bits) { return __uint_as_float(bits); }
}  // namespace warpfuse

#else

#include <bit>
#include <cmath>
#include <cstdint>

// Always inlined, so that a formula takes on the instruction set of the SIMD loop that calls it.
#define WARPFUSE_INLINE inline __attribute__((always_inline))
#define WARPFUSE_UNROLL

namespace warpfuse {
using std::copysign, std::exp, std::expm1, std::fabs, std::floor, std::fma, std::log, std::sqrt;
using std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;

WARPFUSE_INLINE float float_from_bits(uint32_t bits) { return std::bit_cast<float>(bits); }

/// Truncates as a GPU does: defined for every input, with NaN giving 0.
template <class T>
WARPFUSE_INLINE int32_t saturating_int(T x) {
  constexpr T kLimit = 2147483648.0;
  return fabs(x) < kLimit ? static_cast<int32_t>(x) : x > 0 ? INT32_MAX : x < 0 ? INT32_MIN : 0;
}
}  // namespace warpfuse

#endif

namespace warpfuse {

template <class T>
WARPFUSE_INLINE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
WARPFUSE_INLINE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// `x` brought into [-limit, limit]. A NaN stays.
WARPFUSE_INLINE float clamp_magnitude(float x, float limit) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(-limit));
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(limit));
  return x;
#else
  return x < -limit ? -limit : x > limit ? limit : x;
#endif
}

}  // namespace warpfuse
