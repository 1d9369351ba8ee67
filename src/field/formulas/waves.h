// Periodic encodings: the sines of NeRF (Mildenhall et al., 2020) and the triangles of Neural Radiance
// Caching (Müller et al., 2021). Whole periods are dropped exactly, so the highest octave is as accurate as
// the lowest.
#pragma once

#include "field/formulas/elementary.h"

namespace warpfuse::field {

/// How far `x` is into a period of octave `k`, of which 2^(k - 1) fit the unit interval, from -1/2 to 1/2.
template <class T>
WARPFUSE_INLINE T phase_in_octave(T x, int k) {
  constexpr int kExponentOfHalf = 126;
  const T periods = x * float_from_bits((kExponentOfHalf + k) << 23);
  return periods - rintf(plain(periods));
}

/// Features 2k and 2k + 1 are the sine and cosine of 2^k pi x.
template <class Math = Precise, class T>
WARPFUSE_INLINE T frequency_feature(T x, int feature) {
  return Math::sin(multiply_add(phase_in_octave(x, feature / 2), 2 * kPi, feature % 2 == 0 ? 0 : kPi / 2));
}

/// Each octave starts a quarter of a period later than the one before.
template <class T>
WARPFUSE_INLINE T triangle_wave_feature(T x, int k) {
  const T phase = phase_in_octave(x, k) + 0.25F * static_cast<float>(k % 4);
  const T from_trough = phase - floor(plain(phase)) - 0.5F;
  return multiply_add(plain(from_trough) < 0 ? -from_trough : from_trough, 4, -1);
}

}  // namespace warpfuse::field
