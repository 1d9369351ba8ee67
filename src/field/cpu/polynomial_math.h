// Elementary functions without calls or branches, so that loops over them vectorise. They are as accurate as
// PreciseMath, and NaNs and infinities keep their meaning.
#pragma once

#include <bit>
#include <limits>
#include <numbers>

#include "field/formulas/elementary.h"

namespace warpfuse::field {

class PolynomialMath : public PreciseMath {
 public:
  static WARPFUSE_INLINE float exp(float x) {
    // Just inside these bounds the result is already zero and infinite.
    const Power power(x < -87.5F ? -87.5F : x > 89 ? 89 : x);
    return power.half_scale * (2 + 2 * power.excess);
  }

  static WARPFUSE_INLINE float sigmoid(float x) { return 1 / (1 + exp(-x)); }

  static WARPFUSE_INLINE float tanh(float x) {
    const Power power(2 * clamp_magnitude(x, 10.0F));
    const float half_expm1 = power.half_scale * power.excess + (power.half_scale - 0.5F);
    return half_expm1 / (half_expm1 + 1);
  }

  /// For x from -1/2 to 1. It is 2 atanh(s), by Taylor's series.
  static WARPFUSE_INLINE float log1p(float x) {
    const float s = x / (2 + x);
    return s * polynomial(s * s, 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
  }

  static WARPFUSE_INLINE float log(float x) {
    using Limits = std::numeric_limits<float>;
    const auto bits = std::bit_cast<uint32_t>(x);
    const int32_t exponent = static_cast<int32_t>(bits - std::bit_cast<uint32_t>(0.75F)) >> kMantissaBits;
    const float near_one = float_from_bits(bits - (exponent << kMantissaBits));
    const float result = static_cast<float>(exponent) * std::numbers::ln2_v<float> + log1p(near_one - 1);
    const float unless_positive = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
    return x > Limits::max() ? x : x > 0 ? result : unless_positive;
  }

  // Whole turns are dropped in double precision, which keeps every digit up to |x| = 10^9.
  static WARPFUSE_INLINE float sin(float x) { return sin_of_turns(x * kTurnsPerRadian); }
  static WARPFUSE_INLINE float cos(float x) { return sin_of_turns(x * kTurnsPerRadian + 0.25); }

 private:
  static constexpr int kMantissaBits = 23;
  static constexpr double kTurnsPerRadian = std::numbers::inv_pi / 2;

  /// Coefficients start with the constant.
  template <class... Higher>
  static WARPFUSE_INLINE float polynomial(float x, double constant, Higher... higher) {
    if constexpr (sizeof...(Higher) == 0) {
      return static_cast<float>(constant);
    } else {
      return static_cast<float>(constant) + x * polynomial(x, higher...);
    }
  }

  /// e^x as 2 * half_scale * (1 + excess). The power of two is halved so that it overflows after e^x does.
  struct Power {
    WARPFUSE_INLINE explicit Power(float x) {
      // Adding this rounds to a whole number n, and leaves the biased exponent of 2^(n - 1) in the low bits.
      constexpr float kRounder = 0x1.8p23F + 126;
      // The first part of ln 2 is short enough for exact multiples.
      constexpr float kLn2High = 0.693359375F;
      constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
      const float shifted = x * std::numbers::log2e_v<float> + kRounder;
      const float n = shifted - kRounder;
      const float r = x - n * kLn2High - n * kLn2Low;
      half_scale = float_from_bits(std::bit_cast<uint32_t>(shifted) << kMantissaBits);
      excess = r * polynomial(r, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040);
    }

    float half_scale;
    float excess;
  };

  static WARPFUSE_INLINE float sin_of_turns(double turns) {
    const double phase = turns - std::rint(turns);
    const double mirrored = copysign(0.5, phase) - phase;
    const auto r = static_cast<float>(2 * std::numbers::pi * (fabs(phase) > 0.25 ? mirrored : phase));
    return r * polynomial(r * r, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                          1.0 / 6227020800);
  }
};

/// The `Math` that the CPU passes to formulas.
using SimdMath = Differentiable<PolynomialMath>;

}  // namespace warpfuse::field
