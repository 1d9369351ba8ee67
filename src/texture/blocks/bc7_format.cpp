#include "texture/blocks/bc7_format.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

namespace warpfuse::texture::bc7 {
namespace {

// A letter for each texel names its subset. A capital marks the subset's anchor, the texel whose index has a
// top bit of 0 that is not stored.
constexpr std::string_view kWhole = "Aaaaaaaaaaaaaaaa";
constexpr std::string_view kHalves[kMaxPartitions] = {
    "AabbaabbaabbaabB", "AaabaaabaaabaaaB", "AbbbabbbabbbabbB", "AaabaabbaabbabbB", "AaaaaaabaaabaabB",
    "AabbabbbabbbbbbB", "AaabaabbabbbbbbB", "AaaaaaabaabbabbB", "AaaaaaaaaaabaabB", "AabbabbbbbbbbbbB",
    "AaaaaaababbbbbbB", "AaaaaaaaaaababbB", "AaababbbbbbbbbbB", "AaaaaaaabbbbbbbB", "AaaabbbbbbbbbbbB",
    "AaaaaaaaaaaabbbB", "AaaabaaabbbabbbB", "AbBbaaabaaaaaaaa", "AaaaaaaaBaaabbba", "AbBbaabbaaabaaaa",
    "AaBbaaabaaaaaaaa", "AaaabaaaBbaabbba", "AaaaaaaaBaaabbaa", "AbbbaabbaabbaaaB", "AaBbaaabaaabaaaa",
    "AaaabaaaBaaabbaa", "AbBaabbaabbaabba", "AaBbabbaabbabbaa", "AaababbbBbbabaaa", "AaaabbbbBbbbaaaa",
    "AbBbaaabbaaabbba", "AaBbbaabbaabbbaa", "AbababababababaB", "AaaabbbbaaaabbbB", "AbabbaBaababbaba",
    "AabbaabbBbaabbaa", "AaBbbbaaaabbbbaa", "AbabababBabababa", "AbbabaababbabaaB", "AbabbabababaabaB",
    "AbBbaabbbbaabbba", "AaabaabbBbaabaaa", "AaBbaabaabaabbaa", "AaBbbabbbbabbbaa", "AbBabaabbaababba",
    "AabbbbaabbaaaabB", "AbbaabbabaabbaaB", "AaaaabBaabbaaaaa", "AbaabbBaabaaaaaa", "AaBaabbbaabaaaaa",
    "AaaaaaBaabbbaaba", "AaaaabaaBbbaabaa", "AbbabbaabaabaabB", "AabbabbabbaabaaB", "AbBaaabbbaabbbaa",
    "AaBbbaabbbaaabba", "AbbabbaabbaabaaB", "AbbaaabbaabbbaaB", "AbbbbbbabaaaaaaB", "AaabbaaabbbaabbB",
    "AaaabbbbaabbaabB", "AaBbaabbbbbbaaaa", "AaBaaababbbabbba", "AbaaabaaabbbabbB"};
constexpr std::string_view kThirds[kMaxPartitions] = {
    "AabBaabbaccbcccC", "AaaBaabbCcbbcccb", "AaaacaabCcbbccbB", "AccCaaccaabbabbB", "AaaaaaaaBbccbbcC",
    "AabBaabbaaccaacC", "AacCaaccbbbbbbbB", "AabbaabbCcbbccbB", "AaaaaaaaBbbbcccC", "AaaabbbbBbbbcccC",
    "AaaabbBbcccccccC", "AabcaaBcaabcaabC", "AbbcabBcabbcabbC", "AbccaBccabccabcC", "AabBabbcbbccbccC",
    "AabBcaabCcaaccca", "AaaBaabbabbcbbcC", "AbbBaabbCaabccaa", "AaaabbccBbccbbcC", "AacCaaccaaccbbbB",
    "AbbBabbbacccaccC", "AaaBaaabCccbcccb", "AaaaaaBbabccabcC", "AaaabbaaCcBaccba", "AbcCaBccaabbaaaa",
    "AabcaabcBbcccccC", "AbbabcCbBccbabba", "AaaaabBabcCbbccb", "AaccbbacBbacaacC", "AbbaaBbacaaccccC",
    "AabbabccabCcaabB", "AaaacaaaCcbbcccB", "AaaaaaacBbccbccC", "AccCaaccaabcaabB", "AabBaabcaaccaccC",
    "AbcaaBcaabCaabca", "AaaabbBbccCcaaaa", "AbcabcabCaBcabca", "AbcacabcBCababca", "AabbccaabbCcaabB",
    "AabbbbCcccaaaabB", "AbaBababcccccccC", "AaaaaaaaCbcbcbcB", "AaccbBccaaccbbcC", "AacCaabbaaccaabB",
    "AccabcCbaccabccB", "AbabccCcccccabaB", "AaaacbcbCbcbcbcB", "AbaBababababcccC", "AccCabbbacccabbB",
    "AaacbBbcaaacbbbC", "AaaacBbccbbccbbC", "AcccaBbbabbbaccC", "AaacbbbcBbbcaaaC", "AbbaaBbaabbacccC",
    "AaaaaaaacbBccbbC", "AbbaaBbacccccccC", "AaccaabbaaBbaacC", "AaccbbccBbccaacC", "AaaaaaaaaaaacBbC",
    "AaaCaaabaaacaaaB", "AcccbcccacccBccC", "AbaBcccccccccccC", "AbbBcabbCcabccca"};

constexpr std::string_view letters_of(int subsets, int partition) {
  return subsets == 1 ? kWhole : subsets == 2 ? kHalves[partition] : kThirds[partition];
}

constexpr bool is_anchor(char letter) { return letter < 'a'; }
constexpr int subset_of(char letter) { return letter - (is_anchor(letter) ? 'A' : 'a'); }

constexpr auto kSubsets = [] {
  std::array<std::array<std::array<uint8_t, kBlockTexels>, kMaxPartitions>, kMaxSubsets> table{};
  for (int subsets = 1; subsets <= kMaxSubsets; ++subsets) {
    for (int partition = 0; partition < kMaxPartitions; ++partition) {
      std::ranges::transform(letters_of(subsets, partition), table[subsets - 1][partition].begin(),
                             subset_of);
    }
  }
  return table;
}();

int stored_bits(const Mode& mode, int channel) {
  return channel == kAlpha ? mode.alpha_bits : mode.colour_bits;
}
int index_set(const Mode& mode, int channel) {
  return channel == kAlpha && mode.has_separate_alpha() ? 1 : 0;
}

int index_bits(const Fields& fields, int set) {
  return set == fields.swaps_indices ? kModes[fields.mode].index_bits : kModes[fields.mode].second_index_bits;
}

/// Calls `visit(field, lowest_bit, bits, position)` for each run of a field's bits, with its position in the
/// block. It reads no field before visiting it, so it serves for both packing and unpacking.
template <class Visit>
void for_each_run(Fields& fields, const Visit& visit) {
  const Mode& mode = kModes[fields.mode];
  int position = fields.mode + 1;
  const auto next = [&](int& field, int lowest_bit, int bits) {
    visit(field, lowest_bit, bits, position);
    position += bits;
  };
  next(fields.partition, 0, mode.partition_bits);
  if (mode.has_separate_alpha()) next(fields.rotation, 0, 2);
  if (mode.can_swap_indices()) next(fields.swaps_indices, 0, 1);

  const int channels = mode.alpha_bits == 0 ? 3 : 4;
  for (int channel = 0; channel < channels; ++channel) {
    const int bits = stored_bits(mode, channel);
    for (int end = 0; end < 2 * mode.subsets; ++end)
      next(fields.ends[end / 2][end % 2][channel], 8 - bits, bits);
  }
  for (int end = 0; end < 2 * mode.subsets && mode.low_bit != LowBit::kNone; ++end) {
    for (int channel = 0; channel < channels; ++channel) {
      visit(fields.ends[end / 2][end % 2][channel], 7 - mode.colour_bits, 1, position);
    }
    if (mode.low_bit == LowBit::kPerEnd || end % 2 == 1) ++position;
  }

  const std::string_view letters = letters_of(mode.subsets, fields.partition);
  for (const int set : {fields.swaps_indices, 1 - fields.swaps_indices}) {
    const int bits = index_bits(fields, set);
    for (int i = 0; i < kBlockTexels && bits != 0; ++i) {
      next(fields.indices[set][i], 0, is_anchor(letters[i]) ? bits - 1 : bits);
    }
  }
}

/// Reverses each line whose anchor is in its far half. The points on a line are symmetric, so no texel
/// changes.
void orient_lines(Fields& fields, int set) {
  const Mode& mode = kModes[fields.mode];
  const std::string_view letters = letters_of(mode.subsets, fields.partition);
  const int last_index = (1 << index_bits(fields, set)) - 1;
  for (int subset = 0; subset < mode.subsets; ++subset) {
    if (fields.indices[set][letters.find(static_cast<char>('A' + subset))] <= last_index / 2) continue;
    for (int channel = 0; channel < 4; ++channel) {
      if (index_set(mode, channel) == set)
        std::swap(fields.ends[subset][0][channel], fields.ends[subset][1][channel]);
    }
    for (int i = 0; i < kBlockTexels; ++i) {
      if (subset_of(letters[i]) == subset) fields.indices[set][i] ^= last_index;
    }
  }
}

int decode_sample(const Fields& fields, int texel, int channel) {
  const Mode& mode = kModes[fields.mode];
  if (stored_bits(mode, channel) == 0) return 255;
  const int bits = stored_bits(mode, channel) + (mode.low_bit == LowBit::kNone ? 0 : 1);
  const auto& ends = fields.ends[subsets_of(mode.subsets, fields.partition)[texel]];
  const int set = index_set(mode, channel);
  const int last_index = (1 << index_bits(fields, set)) - 1;
  // The specification's tables of weights are the nearest 64ths.
  const int weight = (64 * fields.indices[set][texel] + last_index / 2) / last_index;
  return ((64 - weight) * widened(ends[0][channel], bits) + weight * widened(ends[1][channel], bits) + 32) /
         64;
}

}  // namespace

const std::array<uint8_t, kBlockTexels>& subsets_of(int subsets, int partition) {
  return kSubsets[subsets - 1][partition];
}

void pack(Fields fields, uint8_t* bytes) {
  orient_lines(fields, 0);
  if (kModes[fields.mode].has_separate_alpha()) orient_lines(fields, 1);
  std::fill_n(bytes, kBlockBytes, 0);
  bytes[0] = 1 << fields.mode;
  for_each_run(fields, [&](int field, int lowest_bit, int bits, int position) {
    const int run = (field >> lowest_bit & ((1 << bits) - 1)) << position % 8;
    bytes[position / 8] |= run;
    bytes[(position + bits - 1) / 8] |= run >> 8;
  });
}

Block decode(const uint8_t* bytes) {
  Block block{};
  // No mode: the block is reserved, and decodes to transparent black.
  if (bytes[0] == 0) return block;
  Fields fields{.mode = std::countr_zero(bytes[0])};
  for_each_run(fields, [&](int& field, int lowest_bit, int bits, int position) {
    const int pair = bytes[position / 8] | bytes[(position + bits - 1) / 8] << 8;
    field |= (pair >> position % 8 & ((1 << bits) - 1)) << lowest_bit;
  });
  for (int i = 0; i < kBlockTexels; ++i) {
    for (int channel = 0; channel < 4; ++channel) block[i][channel] = decode_sample(fields, i, channel);
    if (fields.rotation != 0) std::swap(block[i][fields.rotation - 1], block[i][kAlpha]);
  }
  return block;
}

}  // namespace warpfuse::texture::bc7
