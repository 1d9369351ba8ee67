// An image's samples as the numbers that the codec fits and measures.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "texture/formulas/companding.h"

namespace warpfuse::texture {

/// The one that stands for 1.
template <class Sample>
constexpr Sample unit_sample() {
  return std::is_integral_v<Sample> ? std::numeric_limits<Sample>::max() : 1;
}

template <class Integer>
float level_of(Integer sample) {
  return static_cast<float>(sample) / unit_sample<Integer>();
}

inline float level_of(float sample) { return companded(sample); }

}  // namespace warpfuse::texture
