// The unit that every block format codes.
#pragma once

#include <array>
#include <cstdint>

namespace warpfuse::texture {

inline constexpr int kBlockSide = 4;
inline constexpr int kBlockTexels = kBlockSide * kBlockSide;
inline constexpr int kAlpha = 3;

/// R, G, B and A.
using Texel = std::array<uint8_t, 4>;
/// In rows from the top.
using Block = std::array<Texel, kBlockTexels>;

inline constexpr Texel kOpaqueBlack = {0, 0, 0, 255};

/// Repeats a byte's top `bits` in the zeros below them, so that the largest code stands for 255.
constexpr int widened(int top_bits, int bits) { return top_bits | top_bits >> bits; }

}  // namespace warpfuse::texture
