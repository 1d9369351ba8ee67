// Real spherical harmonics with the Condon-Shortley sign. Each is a normalised Legendre polynomial in z times
// the real or imaginary part of (x + iy)^m, and so is defined off the unit sphere too.
#pragma once

#include "field/formulas/dual.h"

namespace warpfuse::field {

inline constexpr int kMaxHarmonicsDegree = 8;

/// The polynomials of order m start as a constant in band m. In each band l above it, one is
/// `rise * z * (that of band l - 1) - fall * (that of band l - 2)`.
struct LegendreRecurrence {
  float first[kMaxHarmonicsDegree] = {};
  float rise[kMaxHarmonicsDegree][kMaxHarmonicsDegree] = {};  // [l][m]
  float fall[kMaxHarmonicsDegree][kMaxHarmonicsDegree] = {};

  WARPFUSE_INLINE constexpr LegendreRecurrence() {
    double square = 1 / (4 * 3.141592653589793);
    for (int m = 0; m < kMaxHarmonicsDegree; ++m) {
      if (m > 0) square *= (2.0 * m + 1) / (m == 1 ? 1 : 2 * m);
      first[m] = m % 2 == 0 ? root(square) : -root(square);
      for (int l = m + 1; l < kMaxHarmonicsDegree; ++l) {
        rise[l][m] = root((4.0 * l * l - 1) / (l * l - m * m));
        fall[l][m] = l > m + 1 ? rise[l][m] / rise[l - 1][m] : 0;
      }
    }
  }

 private:
  static WARPFUSE_INLINE constexpr float root(double square) {
    double guess = 1;
    for (int i = 0; i < 12; ++i) guess = (guess + square / guess) / 2;
    return static_cast<float>(guess);
  }
};

/// Calls `emit(feature, value)` for each harmonic of the direction `2 * point - 1`. Features run by band l,
/// and then by order from -l to l.
template <int Degree, class T, class Emit>
WARPFUSE_INLINE void spherical_harmonics(const T (&point)[3], Emit&& emit) {
  constexpr LegendreRecurrence kRecurrence;
  const T x = 2 * point[0] - 1;
  const T y = 2 * point[1] - 1;
  const T z = 2 * point[2] - 1;
  T real = x;
  T imaginary = y;
  WARPFUSE_UNROLL
  for (int m = 0; m < Degree; ++m) {
    T below = 0.0F;
    T legendre = kRecurrence.first[m];
    WARPFUSE_UNROLL
    for (int l = m; l < Degree; ++l) {
      if (l > m) {
        const T next = kRecurrence.rise[l][m] * z * legendre - kRecurrence.fall[l][m] * below;
        below = legendre;
        legendre = next;
      }
      emit(l * l + l + m, m == 0 ? legendre : legendre * real);
      if (m > 0) emit(l * l + l - m, legendre * imaginary);
    }
    if (m == 0) continue;
    const T next_real = real * x - imaginary * y;
    imaginary = real * y + imaginary * x;
    real = next_real;
  }
}

}  // namespace warpfuse::field
