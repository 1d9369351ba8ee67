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

/// The derivative of blob_mass.
template <class T>
WARPFUSE_INLINE T blob_density(T u) {
  u = clamp_magnitude(u, 1.0F);
  return 15.0F / 16 * (1 - u * u) * (1 - u * u);
}

template <class T>
WARPFUSE_INLINE T one_blob_feature(T x, int bin, int n_bins) {
  T mass = 0;
  for (int copy = -1; copy <= 1; ++copy) {
    const T left = static_cast<float>(bin + copy * n_bins) - x * static_cast<float>(n_bins);
    mass += blob_mass(left + 1) - blob_mass(left);
  }
  return mass;
}

/// The derivative of one_blob_feature by `x`.
template <class T>
WARPFUSE_INLINE T one_blob_slope(T x, int bin, int n_bins) {
  T slope = 0;
  for (int copy = -1; copy <= 1; ++copy) {
    const T left = static_cast<float>(bin + copy * n_bins) - x * static_cast<float>(n_bins);
    slope += blob_density(left) - blob_density(left + 1);
  }
  return slope * static_cast<float>(n_bins);
}

}  // namespace warpfuse::field
