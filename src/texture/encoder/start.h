// A set that decodes as the spectrum's linear transform does, with its nonlinear neurons almost silent.
#pragma once

#include <vector>

#include "texture/encoder/spectrum.h"

namespace warpfuse::texture {

struct Start {
  Shape shape;
  std::vector<float> params;
  LargeArray<float> latents;
  /// For each feature: its latents' root mean square and largest magnitude, and how far a unit of one moves
  /// the outputs.
  std::vector<float> sizes;
  std::vector<float> peaks;
  std::vector<float> effects;
};

Start start_from(const Spectrum& spectrum, Shape shape, uint64_t seed, int threads);

}  // namespace warpfuse::texture
