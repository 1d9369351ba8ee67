// Sets of random bits. Unlike trained ones they take no time to make, and every weight and code matters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "warpfuse/texture/place.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

/// For bilinear sampling.
struct Point {
  float u;
  float v;
  int mip;
};

struct Subject {
  /// Can be a prefix.
  std::string name;
  TextureSet set;
  /// Every texel, and some places far outside.
  std::vector<Place> places;
  std::vector<Point> points;

  /// For the texels at the places, followed by those at the points.
  int64_t result_size() const;
  /// Against the CPU's decoder.
  void expect_matches(std::span<const float> results) const;
};

std::vector<Subject> subjects();

}  // namespace warpfuse::texture
