// What a material's spectrum says about the set to make of it, by rate-distortion theory for Gaussians: a
// component takes bits wherever its power is above a level that is common to all, and leaves that much error.
#pragma once

#include <limits>

#include "texture/encoder/spectrum.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::texture {

/// What training steers by.
struct Goal {
  /// For the latents and their tables.
  double bits = std::numeric_limits<double>::infinity();
  double psnr = std::numeric_limits<double>::infinity();
};

struct Design {
  Shape shape;
  int weight_bits;
  bool is_fixed_rate;
  Goal goal;
  /// Whether the bound on the size had to leave out all but the latents.
  bool bounds_latents_alone;
  /// The common level.
  double water_level;
};

/// `bits` are for the network and the latents. Also puts the spectrum's fine components in order of their
/// worth.
Design design_set(Spectrum& spectrum, const Description& description, const Options& options,
                  double file_bits, double description_bits);

}  // namespace warpfuse::texture
