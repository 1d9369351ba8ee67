// BC7, as OpenGL's ARB_texture_compression_bptc specifies it. A block's texels fall into one to three
// subsets. Each subset has a line through colour space, given by its ends, and each texel an index of a point
// on its line.
#pragma once

#include "texture/blocks/block.h"

namespace warpfuse::texture::bc7 {

inline constexpr int kBlockBytes = 16;
inline constexpr int kMaxSubsets = 3;
inline constexpr int kMaxPartitions = 64;

/// One more bit below those of an end's channels, the same for all of them.
enum class LowBit { kNone, kPerEnd, kPerLine };

struct Mode {
  int subsets;
  int partition_bits;
  int colour_bits;
  /// 0 where the block is opaque.
  int alpha_bits;
  LowBit low_bit;
  int index_bits;
  /// Not 0 where alpha has indices of its own.
  int second_index_bits;

  constexpr bool has_separate_alpha() const { return second_index_bits != 0; }
  constexpr bool can_swap_indices() const { return second_index_bits > index_bits; }
};

inline constexpr std::array<Mode, 8> kModes = {{
    {3, 4, 4, 0, LowBit::kPerEnd, 3, 0},
    {2, 6, 6, 0, LowBit::kPerLine, 3, 0},
    {3, 6, 5, 0, LowBit::kNone, 2, 0},
    {2, 6, 7, 0, LowBit::kPerEnd, 2, 0},
    {1, 0, 5, 6, LowBit::kNone, 2, 3},
    {1, 0, 7, 8, LowBit::kNone, 2, 2},
    {1, 0, 7, 7, LowBit::kPerEnd, 4, 0},
    {2, 6, 5, 5, LowBit::kPerEnd, 2, 0},
}};

/// The subset of each texel.
const std::array<uint8_t, kBlockTexels>& subsets_of(int subsets, int partition);

/// A block's fields. The encoder holds a vector in each, with a block in each lane.
template <class Number>
struct BasicFields {
  Number mode;
  Number partition;
  /// With separate alpha: 1 to 3 if R, G or B trades places with it.
  Number rotation;
  /// 1 if the colour has the indices of `second_index_bits`, and alpha the others.
  Number swaps_indices;
  /// By subset, end and channel: the values from 0 to 255 that they decode to.
  Number ends[kMaxSubsets][2][4];
  /// Of the colour, then of a separate alpha.
  Number indices[2][kBlockTexels];
};

using Fields = BasicFields<int>;

/// Either end of a line may come first.
void pack(Fields fields, uint8_t* bytes);
Block decode(const uint8_t* bytes);

}  // namespace warpfuse::texture::bc7
