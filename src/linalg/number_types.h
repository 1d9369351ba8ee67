// Elements of every Type on the host, converted as a GPU converts them.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "warpfuse/linalg/kinds.h"

namespace warpfuse::linalg {

/// Element `index` of an array, exactly.
double load_number(Type type, const void* data, int64_t index = 0);

/// Rounds once, to the nearest and on a tie to the even. f16, bf16 and f32 overflow to infinity, and the
/// others stop at their largest finite value. An integer takes NaN for 0.
void store_number(Type type, void* data, int64_t index, double value);

/// What load_number would find after store_number.
double round_to(Type type, double value);

// The rest is for loops over one type. It has no calls or branches, so that they vectorise.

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
    const float subnormal = static_cast<float>(magnitude) * power_of_two<float>(kLeastExponent);
    const float value = magnitude < 1 << MantissaBits ? subnormal : normal;
    return float_from_bits(std::bit_cast<uint32_t>(value) | uint32_t{code} >> kSignBit << 31);
  }

  template <class Real>
  static WARPFUSE_INLINE Code encode(Real value) {
    using Word = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
    constexpr int kRealBits = std::numeric_limits<Real>::digits - 1;
    constexpr int kShift = kRealBits - MantissaBits;
    constexpr Word kExponentOffset = std::numeric_limits<Real>::max_exponent - 1 - kBias;
    // Its last place is our least subnormal, so that adding it does the rounding.
    constexpr Real kRounder = power_of_two<Real>(kLeastExponent + kRealBits);

    const Real magnitude = fabs(value);
    const Word rebiased = std::bit_cast<Word>(magnitude) - (kExponentOffset << kRealBits);
    const Word normal = (rebiased + (Word{1} << (kShift - 1)) - 1 + (rebiased >> kShift & 1)) >> kShift;
    const Word subnormal = std::bit_cast<Word>(magnitude + kRounder) - std::bit_cast<Word>(kRounder);
    const Word bounded = normal < Overflow ? normal : Overflow;
    const Word number = magnitude < power_of_two<Real>(1 - kBias) ? subnormal : bounded;
    const Word sign = std::bit_cast<Word>(value) >> (8 * sizeof(Word) - 1) << kSignBit;
    return static_cast<Code>(std::isnan(value) ? kNan : number | sign);
  }

 private:
  static constexpr int kSignBit = 8 * sizeof(Code) - 1;
  static constexpr Code kNan = (1 << kSignBit) - 1;
  static constexpr int kBias = (1 << (kSignBit - MantissaBits - 1)) - 1;
  static constexpr int kLeastExponent = 1 - kBias - MantissaBits;

  template <class Real>
  static consteval Real power_of_two(int exponent) {
    Real power = 1;
    for (; exponent > 0; --exponent) power *= 2;
    for (; exponent < 0; ++exponent) power /= 2;
    return power;
  }
};

/// A type that C++ has.
template <class Native>
struct NativeNumber {
  using Stored = Native;

  static WARPFUSE_INLINE Native decode(Native value) { return value; }

  template <class Real>
  static WARPFUSE_INLINE Native encode(Real value) {
    if constexpr (std::is_integral_v<Native>) {
      // No float is the largest s32.
      using Exact = std::conditional_t<sizeof(Native) == 4, double, Real>;
      constexpr Exact kLeast = std::numeric_limits<Native>::min();
      constexpr Exact kMost = std::numeric_limits<Native>::max();
      const Exact bounded = value < kLeast ? kLeast : value > kMost ? kMost : value;
      return static_cast<Native>(std::rint(std::isnan(value) ? 0 : bounded));
    } else {
      return static_cast<Native>(value);
    }
  }
};

/// Calls `visit` with the format of `type`: a value that has Stored, decode and encode.
template <class Visit>
WARPFUSE_INLINE auto with_format(Type type, const Visit& visit) {
  switch (type) {
    case Type::kF16: return visit(NarrowFloat<uint16_t, 10, 0x7C00, 0x7BFF>());
    case Type::kBf16: return visit(NarrowFloat<uint16_t, 7, 0x7F80, 0x7F7F>());
    case Type::kE4m3: return visit(NarrowFloat<uint8_t, 3, 0x7E, 0x7E>());
    case Type::kE5m2: return visit(NarrowFloat<uint8_t, 2, 0x7B, 0x7B>());
    case Type::kS8: return visit(NativeNumber<int8_t>());
    case Type::kS32: return visit(NativeNumber<int32_t>());
    case Type::kF32: break;
  }
  return visit(NativeNumber<float>());
}

}  // namespace warpfuse::linalg
