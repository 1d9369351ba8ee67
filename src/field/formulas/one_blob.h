// One-blob encoding (Müller et al., "Neural Importance Sampling", 2019). A bin holds its share of a quartic
// kernel, one bin in radius, centred on the input. Copies one unit to each side make the encoding wrap round.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

/// The kernel's mass to the left of `u` bins from its centre, less one half.
template <class T>
WARPFUSE_INLINE T blob_mass(T u) {
  u = clamp_magnitude(u, T{1});
  const T u2 = u * u;
  return u * (T{15.0 / 16} + u2 * (T{-10.0 / 16} + u2 * T{3.0 / 16}));
}

/// The derivative of blob_mass.
template <class T>
WARPFUSE_INLINE T blob_density(T u) {
  u = clamp_magnitude(u, T{1});
  return T{15.0 / 16} * (1 - u * u) * (1 - u * u);
}

template <class T>
WARPFUSE_INLINE T one_blob_feature(T x, int bin, int n_bins) {
  T mass = 0;
  for (int copy = -1; copy <= 1; ++copy) {
    const T left = static_cast<T>(bin + copy * n_bins) - x * static_cast<T>(n_bins);
    mass += blob_mass(left + 1) - blob_mass(left);
  }
  return mass;
}

/// The derivative of one_blob_feature by `x`.
template <class T>
WARPFUSE_INLINE T one_blob_slope(T x, int bin, int n_bins) {
  T slope = 0;
  for (int copy = -1; copy <= 1; ++copy) {
    const T left = static_cast<T>(bin + copy * n_bins) - x * static_cast<T>(n_bins);
    slope += blob_density(left) - blob_density(left + 1);
  }
  return slope * static_cast<T>(n_bins);
}

}  // namespace warpfuse::field
