// What a material's spectrum says about the set to make of it, by rate-distortion theory for Gaussians: a
// component takes bits wherever its power is above a level that is common to all, and leaves that much error.
#pragma once

#include "texture/encoder/spectrum.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::texture {

struct Design {
  Shape shape;
  int weight_bits;
  bool is_fixed_rate;
  /// For the latents and their tables: what training steers by, and what the bound allows, which may be
  /// infinite.
  double bits;
  double most_bits;
  /// What e times as many would gain.
  double decibels_per_log_bits;
  /// Whether the bound on the size had to leave out all but the latents.
  bool bounds_latents_alone;
  /// The common level.
  double water_level;
};

/// For a target PSNR its bits are only an estimate. Also puts the spectrum's fine components in order of
/// their worth.
Design design_set(Spectrum& spectrum, const Description& description, const Options& options,
                  double file_bits, double description_bits);

}  // namespace warpfuse::texture
