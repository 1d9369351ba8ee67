// 16-bit and 8-bit floats in integer arithmetic, for the CPU and for GPUs that lack the instructions. It has
// no calls or branches, so that loops vectorise.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

#ifdef __CUDACC_RTC__
WARPFUSE_INLINE uint32_t bits_of_real(float value) { return __float_as_uint(value); }
#else
WARPFUSE_INLINE uint32_t bits_of_real(float value) { return std::bit_cast<uint32_t>(value); }
WARPFUSE_INLINE uint64_t bits_of_real(double value) { return std::bit_cast<uint64_t>(value); }
#endif

/// A floating-point format narrower than fp32. Its codes are a sign bit and then a magnitude. Values that
/// are too large get the magnitude `Overflow`.
template <class Code, int MantissaBits, Code Overflow, Code LastFinite>
struct NarrowFloat {
  using Stored = Code;

  static WARPFUSE_INLINE float decode(Code code) {
    constexpr int kShift = 23 - MantissaBits;
    if constexpr (kBias == 127) return float_from_bits(uint32_t{code} << kShift);
    const int32_t magnitude = code & kNan;
    const uint32_t widened = magnitude << kShift;
    const float normal =
        float_from_bits(magnitude > LastFinite ? widened | 0xFF << 23 : widened + ((127 - kBias) << 23));
    constexpr auto kLeast = power_of_two<float>(kLeastExponent);
    const float subnormal = static_cast<float>(magnitude) * kLeast;
    const float value = magnitude < 1 << MantissaBits ? subnormal : normal;
    return float_from_bits(bits_of_real(value) | uint32_t{code} >> kSignBit << 31);
  }

  template <class Real>
  static WARPFUSE_INLINE Code encode(Real value) {
    using Word = decltype(bits_of_real(value));
    constexpr int kRealBits = sizeof(Real) == 4 ? 23 : 52;
    constexpr int kShift = kRealBits - MantissaBits;
    constexpr Word kExponentOffset = (sizeof(Real) == 4 ? 127 : 1023) - kBias;
    // Its last place is our least subnormal, so that adding it does the rounding.
    constexpr Real kRounder = power_of_two<Real>(kLeastExponent + kRealBits);
    constexpr Real kLeastNormal = power_of_two<Real>(1 - kBias);

    const Real magnitude = fabs(value);
    const Word rebiased = bits_of_real(magnitude) - (kExponentOffset << kRealBits);
    const Word normal = (rebiased + (Word{1} << (kShift - 1)) - 1 + (rebiased >> kShift & 1)) >> kShift;
    const Word subnormal = bits_of_real(magnitude + kRounder) - bits_of_real(kRounder);
    const Word bounded = normal < Overflow ? normal : Overflow;
    const Word number = magnitude < kLeastNormal ? subnormal : bounded;
    const Word sign = bits_of_real(value) >> (8 * sizeof(Word) - 1) << kSignBit;
    return static_cast<Code>(value != value ? kNan : number | sign);  // NOLINT(misc-redundant-expression)
  }

 private:
  static constexpr int kSignBit = 8 * sizeof(Code) - 1;
  static constexpr Code kNan = (1 << kSignBit) - 1;
  static constexpr int kBias = (1 << (kSignBit - MantissaBits - 1)) - 1;
  static constexpr int kLeastExponent = 1 - kBias - MantissaBits;

  template <class Real>
  static WARPFUSE_INLINE constexpr Real power_of_two(int exponent) {
    Real power = 1;
    for (; exponent > 0; --exponent) power *= 2;
    for (; exponent < 0; ++exponent) power /= 2;
    return power;
  }
};

using F16Format = NarrowFloat<uint16_t, 10, 0x7C00, 0x7BFF>;
using Bf16Format = NarrowFloat<uint16_t, 7, 0x7F80, 0x7F7F>;
using E4m3Format = NarrowFloat<unsigned char, 3, 0x7E, 0x7E>;
using E5m2Format = NarrowFloat<unsigned char, 2, 0x7B, 0x7B>;

}  // namespace warpfuse::linalg
