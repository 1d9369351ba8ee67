// The one rule that chooses a set's shape and size from its material's spectrum.
#pragma once

#include "texture/encoder/spectrum.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::texture {

struct Design {
  Shape shape;
  int weight_bits;
  bool is_fixed_rate;
  /// For the latents and their tables: what training steers by, which for a target PSNR is only an estimate;
  /// the fewest worth trying; and what the bound allows, which may be infinite.
  double bits;
  double least_bits;
  double most_bits;
  /// What e times as many would gain.
  double decibels_per_log_bits;
  /// The error that theory expects in each coefficient that is coded.
  double water_level;
};

/// `file_bits` may be infinite. Also puts the spectrum's fine components in order of their worth. Throws
/// ConfigError if the description leaves no room.
Design design_set(Spectrum& spectrum, const Description& description, const Options& options,
                  double file_bits, double description_bits);

}  // namespace warpfuse::texture
