// 16-bit numbers: singly as storage, and in pairs that fill a register. They are fp16, or bf16 throughout a
// translation unit that first defines WARPFUSE_BFLOAT16, which needs sm_80.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

#ifdef WARPFUSE_BFLOAT16
#define WARPFUSE_HALF "bf16"
inline constexpr bool kHalfIsBfloat16 = true;
#else
#define WARPFUSE_HALF "f16"
inline constexpr bool kHalfIsBfloat16 = false;
#endif

/// The first of the two is in the low bits.
using HalfPair = uint32_t;

inline constexpr float kLargestFp16 = 65504;
inline constexpr HalfPair kPairOfOnes = kHalfIsBfloat16 ? 0x3f803f80 : 0x3c003c00;

template <bool Bfloat16 = kHalfIsBfloat16>
WARPFUSE_INLINE HalfPair pack(float first, float second) {
  HalfPair pair;
#if WARPFUSE_ARCH >= 80
  if constexpr (Bfloat16) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  }
#else
  asm("{.reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b};}"
      : "=r"(pair)
      : "f"(first), "f"(second));
#endif
  return pair;
}

/// Gives the largest finite number in place of an infinity, where that costs nothing. A NaN stays.
WARPFUSE_INLINE HalfPair pack_saturated(float first, float second) {
#if WARPFUSE_ARCH >= 80 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1201
  HalfPair pair;
  asm("cvt.rn.satfinite." WARPFUSE_HALF "x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
#else
  return pack(first, second);
#endif
}

/// Keeps a finite number finite when it is packed. Any other becomes NaN, which no later saturation hides.
WARPFUSE_INLINE float saturated_if_finite(float value) {
  return fmaf(0, value, kHalfIsBfloat16 ? value : clamp_magnitude(value, kLargestFp16));
}

WARPFUSE_INLINE float2 unpack(HalfPair pair) {
  if constexpr (kHalfIsBfloat16) return {float_from_bits(pair << 16), float_from_bits(pair & 0xffff0000)};
  float2 values;
  asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
      : "=f"(values.x), "=f"(values.y)
      : "r"(pair));
  return values;
}

/// One number in memory, which reads and writes as a float.
struct Half {
  uint16_t bits;

  Half() = default;
  WARPFUSE_INLINE Half(float value) : bits(pack(value, 0)) {}
  WARPFUSE_INLINE operator float() const { return unpack(bits).x; }
};

/// All ones in each half that is above zero, or is NaN. bf16 has the same sign and the same zero.
WARPFUSE_INLINE uint32_t positive_mask(HalfPair pair) {
  uint32_t mask;
  asm("set.gtu.u32.f16x2 %0, %1, %2;" : "=r"(mask) : "r"(pair), "r"(0));
  return mask;
}

/// a * b + c, in each half.
WARPFUSE_INLINE HalfPair multiply_add(HalfPair a, HalfPair b, HalfPair c) {
  asm("fma.rn." WARPFUSE_HALF "x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

/// Multiplies by `factor` each half of `pair` whose half of `signs` is not positive.
WARPFUSE_INLINE HalfPair scale_unless_positive(HalfPair pair, float factor, HalfPair signs) {
  const HalfPair scaled = multiply_add(pair, pack(factor, factor), 0);
  const uint32_t kept = positive_mask(signs);
  return (pair & kept) | (scaled & ~kept);
}

/// Negative values become zero; a NaN stays.
WARPFUSE_INLINE HalfPair pack_rectified(float first, float second) {
#if WARPFUSE_ARCH >= 80
  HalfPair pair;
  asm("cvt.rn.relu." WARPFUSE_HALF "x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
#else
  const HalfPair pair = pack(first, second);
  return pair & positive_mask(pair);
#endif
}

/// N numbers that move to and from memory as one access, in fp32 (T is float) or 16 bits (T is uint16_t).
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packed {
  T value[N];

  WARPFUSE_INLINE T get(int i) const { return value[i]; }
};

template <int N>
struct alignas(2 * N) Packed<uint16_t, N> {
  HalfPair pair[N / 2];

  WARPFUSE_INLINE float get(int i) const {
    return i % 2 == 0 ? unpack(pair[i / 2]).x : unpack(pair[i / 2]).y;
  }
};

template <>
struct Packed<uint16_t, 1> {
  uint16_t bits;

  WARPFUSE_INLINE float get(int) const { return unpack(bits).x; }
};

/// The same for numbers that are not aligned to their total size, and so move one by one.
template <class T, int N>
struct Unpacked {
  Packed<T, 1> value[N];

  WARPFUSE_INLINE float get(int i) const { return value[i].get(0); }
};

}  // namespace warpfuse::linalg
