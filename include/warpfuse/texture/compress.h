#pragma once

#include <cstdint>
#include <functional>

#include "warpfuse/runtime/device.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

inline constexpr int kMaxFeatures = 120;
inline constexpr int64_t kMaxBatchTexels = 1 << 21;

struct Progress {
  int64_t step = 0;
  int64_t steps = 0;
  /// Since training began.
  double seconds = 0;
  /// Of mip 0 as training sees it, which early on is with noise in the place of rounding.
  double psnr = 0;
  /// What the file would take if it were written now.
  double bits_per_texel = 0;
  /// From 1. Training starts again if it has fallen short of a target PSNR. 0 is for the short rehearsals
  /// that find the size for one.
  int attempt = 1;
};

/// Give a size, a PSNR or both. With both, the size prevails.
struct Options {
  /// Bounds the whole file, mips included, in bits for each texel of mip 0. 0 for no bound. Only where the
  /// smallest network, of about 3 KB, would take most of that does it bound the latents alone, with a notice.
  double bits_per_texel = 0;
  /// The same in bytes.
  int64_t max_bytes = 0;
  /// The least for Quality::psnr, or 0.
  double target_psnr = 0;
  /// Gives all latents of a feature the same number of bits, so that a shader can find them.
  bool is_fixed_rate = false;
  /// Lets the other channels be anything where the mask is 0.
  bool discards_masked_texels = false;
  /// Latents for each 4 x 4 texels, rounded up to a multiple of 8. 0 chooses by rate and content.
  int features = 0;

  /// 0 chooses by the device and the size.
  int64_t steps = 0;
  /// Rounded up to whole patches of 16 x 16, and no more than the material has.
  int64_t batch_texels = 1 << 16;
  /// These multiply the learning rates.
  float latent_rate_factor = 1;
  float network_rate_factor = 1;
  uint64_t seed = 0;

  /// Is called every so many steps, and after the last. If it returns false, training ends there, and the set
  /// is made of what it has reached.
  std::function<bool(const Progress&)> on_progress;
  int64_t steps_per_report = 1000;
  WarningHandler on_notice;
};

/// Throws ConfigError for options that are out of range. Needs no material.
void check(const Options& options);

/// The same material, options and device give the same bytes every time. Throws ShapeError as check(material)
/// does or if a sample is not finite, and ConfigError if no file can be as small as the bound.
TextureSet compress(const Device& device, const Material& material, const Options& options);

}  // namespace warpfuse::texture
