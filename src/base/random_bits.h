#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse {

/// SplitMix64 (Steele, Lea and Flood, 2014), whose draws can be made in any order.
WARPFUSE_INLINE constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace warpfuse
