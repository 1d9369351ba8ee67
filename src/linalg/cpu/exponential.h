// The exponential and its kin without calls or branches, so that loops over them vectorise.
#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

/// Coefficients start with the constant.
template <class... Higher>
WARPFUSE_INLINE float polynomial(float x, double constant, Higher... higher) {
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
    constexpr int kMantissaBits = 23;
    const float shifted = x * std::numbers::log2e_v<float> + kRounder;
    const float n = shifted - kRounder;
    const float r = x - n * kLn2High - n * kLn2Low;
    half_scale = float_from_bits(std::bit_cast<uint32_t>(shifted) << kMantissaBits);
    excess = r * polynomial(r, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040);
  }

  float half_scale;
  float excess;
};

/// What `activate` needs.
struct HostFunctions {
  /// Good to a few units in the last place.
  static WARPFUSE_INLINE float exp(float x) {
    // Just inside these bounds the result is already zero and infinite.
    const Power power(x < -87.5F ? -87.5F : x > 89 ? 89 : x);
    return power.half_scale * (2 + 2 * power.excess);
  }

  /// Good to 6e-7, absolutely. It is formula 7.1.26 of Abramowitz and Stegun.
  static WARPFUSE_INLINE float erf(float x) {
    // From 4 on the result is 1. Much larger arguments would only make slow, subnormal numbers.
    const float magnitude = fabs(clamp_magnitude(x, 5));
    const float t = 1 / (1 + 0.3275911F * magnitude);
    const float tail = t * polynomial(t, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429);
    return copysign(1 - tail * exp(-magnitude * magnitude), x);
  }

  static double exp(double x) { return std::exp(x); }
  static double erf(double x) { return std::erf(x); }

  template <class Real>
  static WARPFUSE_INLINE Real inverse(Real x) {
    return 1 / x;
  }
};

}  // namespace warpfuse::linalg
