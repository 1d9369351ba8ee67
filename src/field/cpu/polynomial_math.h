// Elementary functions without calls or branches, so that loops over them vectorise. They are as accurate as
// PreciseMath, and NaNs and infinities keep their meaning.
#pragma once

#include <bit>
#include <limits>
#include <numbers>

#include "field/formulas/elementary.h"
#include "linalg/cpu/exponential.h"

namespace warpfuse::field {

class PolynomialMath : public PreciseMath {
 public:
  static WARPFUSE_INLINE float exp(float x) { return linalg::HostFunctions::exp(x); }
  static WARPFUSE_INLINE float sigmoid(float x) { return 1 / (1 + exp(-x)); }

  static WARPFUSE_INLINE float tanh(float x) {
    const linalg::Power power(2 * clamp_magnitude(x, 10.0F));
    const float half_expm1 = power.half_scale * power.excess + (power.half_scale - 0.5F);
    return half_expm1 / (half_expm1 + 1);
  }

  /// For x from -1/2 to 1. It is 2 atanh(s), by Taylor's series.
  static WARPFUSE_INLINE float log1p(float x) {
    const float s = x / (2 + x);
    return s * linalg::polynomial(s * s, 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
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

  static WARPFUSE_INLINE float sin_of_turns(double turns) {
    const double phase = turns - std::rint(turns);
    const double mirrored = copysign(0.5, phase) - phase;
    const auto r = static_cast<float>(2 * std::numbers::pi * (fabs(phase) > 0.25 ? mirrored : phase));
    return r * linalg::polynomial(r * r, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                  1.0 / 6227020800);
  }
};

/// The `Math` that the CPU passes to formulas.
using SimdMath = Differentiable<PolynomialMath>;

}  // namespace warpfuse::field
