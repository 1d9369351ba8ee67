// The elements of every Type, to and from their bits.
#pragma once

#include "linalg/cuda/half.cuh"
#include "linalg/cuda/ptx.cuh"
#include "linalg/narrow_float.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::linalg {

template <int Bytes>
using Bits = typename Choice<
    Bytes <= 2, typename Choice<Bytes == 1, unsigned char, uint16_t>::Type,
    typename Choice<Bytes == 4, uint32_t, typename Choice<Bytes == 8, uint64_t, uint4>::Type>::Type>::Type;

template <Type Kind>
using ElementBits = Bits<bytes_of(Kind)>;
/// The first of the two is in the low bits.
template <Type Kind>
using PairBits = Bits<2 * bytes_of(Kind)>;

/// What products of a type are summed in.
template <Type Kind>
using SumOf = typename Choice<is_integer(Kind), int, float>::Type;

template <class T>
struct Two {
  T first;
  T second;
};

template <Type Kind>
WARPFUSE_INLINE SumOf<Kind> decode(ElementBits<Kind> bits) {
  if constexpr (Kind == Type::kS32) {
    return static_cast<int>(bits);
  } else if constexpr (Kind == Type::kS8) {
    return static_cast<signed char>(bits);
  } else if constexpr (Kind == Type::kF32) {
    return float_from_bits(bits);
  } else if constexpr (Kind == Type::kBf16) {
    return float_from_bits(uint32_t{bits} << 16);
  } else if constexpr (Kind == Type::kE5m2) {
    return decode<Type::kF16>(bits << 8);
  } else if constexpr (Kind == Type::kE4m3 && WARPFUSE_ARCH < 89) {
    return E4m3Format::decode(bits);
  } else if constexpr (Kind == Type::kE4m3) {
    uint32_t halves;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(uint16_t{bits}));
    return decode<Type::kF16>(halves);
  } else {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
}

/// These saturate, and make 0 of a NaN.
WARPFUSE_INLINE int nearest_int(int value) { return value; }
WARPFUSE_INLINE int nearest_int(float value) { return __float2int_rn(value); }
WARPFUSE_INLINE int nearest_int(double value) { return value == value ? __double2int_rn(value) : 0; }

/// Given the shift, NVRTC 13.0's optimiser for Blackwell widens all of a warp's sums at once, and so spills.
WARPFUSE_INLINE uint64_t joined(uint32_t low, uint32_t high) {
#if WARPFUSE_ARCH >= 100
  uint64_t both;
  asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));
  return both;
#else
  return uint64_t{high} << 32 | low;
#endif
}

/// Rounds to the nearest. Integers and fp8 saturate.
template <Type Kind, class Real>
WARPFUSE_INLINE PairBits<Kind> encode(Two<Real> pair) {
  if constexpr (Kind == Type::kS32) {
    return joined(nearest_int(pair.first), nearest_int(pair.second));
  } else if constexpr (Kind == Type::kS8) {
    uint32_t bits;
    asm("cvt.pack.sat.s8.s32.b32 %0, %2, %1, 0;"
        : "=r"(bits)
        : "r"(nearest_int(pair.first)), "r"(nearest_int(pair.second)));
    return bits;
  } else {
    const float first = pair.first, second = pair.second;
    if constexpr (Kind == Type::kF32) {
      return joined(__float_as_uint(first), __float_as_uint(second));
    } else if constexpr (Kind == Type::kBf16 && WARPFUSE_ARCH < 80) {
      return uint32_t{Bf16Format::encode(second)} << 16 | Bf16Format::encode(first);
    } else if constexpr (is_fp8(Kind) && WARPFUSE_ARCH < 89) {
      using Format = typename Choice<Kind == Type::kE4m3, E4m3Format, E5m2Format>::Type;
      return Format::encode(second) << 8 | Format::encode(first);
    } else if constexpr (is_fp8(Kind)) {
      uint16_t bits;
      if constexpr (Kind == Type::kE4m3) {
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;" : "=h"(bits) : "f"(first), "f"(second));
      } else {
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %2, %1;" : "=h"(bits) : "f"(first), "f"(second));
      }
      return bits;
    } else {
      return pack<Kind == Type::kBf16>(first, second);
    }
  }
}

template <class T>
WARPFUSE_INLINE T& global_as(char* address) {
  __builtin_assume(__isGlobal(address));
  return *reinterpret_cast<T*>(address);
}

}  // namespace warpfuse::linalg
