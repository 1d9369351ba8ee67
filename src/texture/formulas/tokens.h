// At a variable rate, a code's magnitude is written as a token and some plain bits. Each cell has a class,
// which chooses a distribution for the token of each feature.
#pragma once

#include "texture/formulas/geometry.h"

namespace warpfuse::texture {

/// Every whole number up to here is a 16-bit float.
inline constexpr int kLargestCode = 2047;
/// Enough for the difference of two codes.
inline constexpr int kTokens = 24;
inline constexpr int kMaxClasses = 32;
inline constexpr int kSymbolBits = 5;
inline constexpr int kMaxSymbols = 1 << kSymbolBits;

/// A class has a distribution for each class of the cell before it, and one for the start of a tile.
inline constexpr int kTileStart = kMaxClasses;
inline constexpr int kClassContexts = kMaxClasses + 1;
inline constexpr int kTokenDistributions = 32;
inline constexpr int kDistributions = kTokenDistributions + kGrids * kClassContexts;

WARPFUSE_INLINE int class_distribution(Grid grid, int context) {
  return kTokenDistributions + grid * kClassContexts + context;
}

/// Of a value above 0.
WARPFUSE_INLINE int floor_log2(uint32_t value) {
#ifdef __CUDACC_RTC__
  return 31 - __clz(value);
#else
  return 31 - std::countl_zero(value | 1);
#endif
}

/// 0 to 3 have a token each, and from there on each octave has two.
WARPFUSE_INLINE int token_of(int magnitude) {
  const int plain_bits = floor_log2(magnitude | 2) - 1;
  return 2 * plain_bits + (magnitude >> plain_bits);
}
/// Without the sign's.
WARPFUSE_INLINE int plain_bits_of(int token) { return token >> 1 > 1 ? (token >> 1) - 1 : 0; }
WARPFUSE_INLINE int least_magnitude(int token) {
  return (token - 2 * plain_bits_of(token)) << plain_bits_of(token);
}

}  // namespace warpfuse::texture
