// One texel at a time in float64, straight from the format's definition, and random sets to try that on.
#pragma once

#include <random>
#include <vector>

#include "texture/format/file.h"

namespace warpfuse::texture {

struct Reference {
  Geometry geometry;
  Shape shape;
  std::vector<double> params;
  /// Laid out as Shape says.
  std::vector<double> latents;

  /// With outputs of about 1 for latents of about `latent_size`.
  static Reference random(const Geometry& geometry, Shape shape, double latent_size, std::mt19937& random);

  std::vector<double> outputs(Place place) const;
};

/// A file with any codes that its rate allows, and what it holds.
struct RandomSet {
  RandomSet(const Geometry& geometry, Shape shape, int channels, bool is_fixed_rate, uint32_t seed);

  Reference reference;
  std::vector<int16_t> codes;
  std::string bytes;
};

}  // namespace warpfuse::texture
