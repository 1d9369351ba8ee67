// An image's samples as the numbers that the codec fits and measures.
#pragma once

#include <cstdint>
#include <limits>

#include "texture/formulas/companding.h"

namespace warpfuse::texture {

template <class Integer>
float level_of(Integer sample) {
  return static_cast<float>(sample) * (1.0F / std::numeric_limits<Integer>::max());
}

inline float level_of(float sample) { return companded(sample); }

}  // namespace warpfuse::texture
