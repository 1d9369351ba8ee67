// One-blob encoding (Müller et al., "Neural Importance Sampling", 2019). A bin holds its share of a quartic
// kernel, one bin in radius, centred on the input. Copies one unit to each side make the encoding wrap round.
#pragma once

#include "field/formulas/dual.h"

namespace warpfuse::field {

/// The kernel's mass to the left of `u` bins from its centre, less one half.
template <class T>
WARPFUSE_INLINE T blob_mass(T u) {
  u = clamp_magnitude(u, 1.0F);
  const T u2 = u * u;
  return u * (15.0F / 16 + u2 * (-10.0F / 16 + u2 * (3.0F / 16)));
}

template <class T>
WARPFUSE_INLINE T one_blob_feature(T x, int bin, int n_bins) {
  const auto bins = static_cast<float>(n_bins);
  const auto mass_of = [&](float copy) {
    const T left = static_cast<float>(bin) + copy * bins - x * bins;
    return blob_mass(left + 1) - blob_mass(left);
  };
  if (n_bins < 3) return mass_of(-1) + mass_of(0) + mass_of(1);
  // A blob covers three bins, so only the nearest copy can reach this one.
  return mass_of(clamp_magnitude(rintf(plain(x) - (static_cast<float>(bin) + 0.5F) / bins), 1.0F));
}

/// The derivative of one_blob_feature by `x`.
template <class T>
WARPFUSE_INLINE T one_blob_slope(T x, int bin, int n_bins) {
  return one_blob_feature(variable(x), bin, n_bins).tangent;
}

}  // namespace warpfuse::field
