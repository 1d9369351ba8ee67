// Arrays of IEEE half-precision numbers, as little-endian bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::io {

inline constexpr float kLargestHalf = 65504;

/// Rounds to the nearest.
std::string encode_halves(std::span<const float> values);
std::vector<float> decode_halves(std::string_view bytes);

}  // namespace warpfuse::io
