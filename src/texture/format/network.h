// A file's second part. Each row of a matrix, and each input's taps, are whole multiples of a scale of their
// own.
#pragma once

#include <vector>

#include "texture/format/bits.h"
#include "texture/formulas/geometry.h"

namespace warpfuse::texture {

inline constexpr int kMaxWeightBits = 15;
inline constexpr Shape kSmallestShape = {.fine = kOctet, .repeats = 0, .width = 2 * kLinearNeurons};

struct Network {
  Shape shape;
  /// As in Shape. The taps multiply codes.
  std::vector<float> params;
};

/// With 0 `weight_bits`, all parameters become 0.
BitWriter write_network(const Network& network, int channels, int weight_bits);
int64_t network_bits(Shape shape, int channels, int weight_bits);
Network read_network(BitReader& bits, int channels);

}  // namespace warpfuse::texture
