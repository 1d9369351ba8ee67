// Tries every mode and rotation of BC7, and each mode's most promising partitions. Each lane of a vector
// holds another block, so the search has no branches to mispredict and no sums across lanes.
#include "texture/blocks/bc7_encoder.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "texture/blocks/bc7_format.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "texture/blocks/bc7_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "texture/blocks/bc7_line-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpfuse::texture::bc7::HWY_NAMESPACE {
namespace {

constexpr int kLanes = hn::MaxLanes(Tag());

/// For each mode. On the reference materials, the second gains up to 0.17 dB for a fifth more time.
constexpr int kPartitionsTried = 2;

using Lanes = std::array<float, kLanes>;

HWY_INLINE Lanes lanes_of(Floats vector) {
  Lanes lanes;
  hn::StoreU(vector, Tag(), lanes.data());
  return lanes;
}

HWY_INLINE BasicFields<Floats> blank_fields(int mode) {
  BasicFields<Floats> fields{};
  set_zero(fields);
  fields.mode = all(mode);
  return fields;
}

/// For each partition, the sums of its subsets' spreads.
struct PartitionSpreads {
  Floats total[kMaxPartitions];
  Floats along[kMaxPartitions];
};

class Search {
 public:
  /// Takes 1 to kLanes blocks.
  explicit Search(std::span<const Block> blocks) {
    for (int i = 0; i < kBlockTexels; ++i) {
      for (int c = 0; c < 4; ++c) {
        Lanes values;
        for (size_t lane = 0; lane < kLanes; ++lane)
          values[lane] = blocks[std::min(lane, blocks.size() - 1)][i][c];
        channels_[c].values[i] = hn::LoadU(Tag(), values.data());
        channels_[c].costs[i] = all(1);
      }
      const Floats alpha = channels_[kAlpha].values[i];
      replace_if(hn::Or(alpha == all(0), alpha == all(255)), all(kForbidden), channels_[kAlpha].costs[i]);
      error_if_opaque_ += square(alpha - all(255)) * channels_[kAlpha].costs[i];
    }
  }

  void run(std::span<Fields> results) {
    try_partition<4>(6, all(0), all(0));
    for (int rotation = 0; rotation < 4; ++rotation) try_rotation(rotation);
    try_partitions<3>({1, 3}, error_if_opaque_);
    try_partitions<3>({0, 2}, error_if_opaque_);
    // For opaque blocks, mode 7 is a coarser mode 3.
    const Mask is_opaque = error_if_opaque_ == all(0);
    if (!hn::AllTrue(Tag(), is_opaque))
      try_partitions<4>({7}, hn::IfThenElseZero(is_opaque, all(kForbidden)));
    store(results);
  }

 private:
  void consider(const BasicFields<Floats>& fields, Floats error) {
    const Mask better = error < least_error_;
    if (hn::AllFalse(Tag(), better)) return;
    replace_if(better, error, least_error_);
    replace_if(better, fields.mode, best_.mode);
    replace_if(better, fields.partition, best_.partition);
    replace_if(better, fields.rotation, best_.rotation);
    replace_if(better, fields.swaps_indices, best_.swaps_indices);
    replace_if(better, fields.ends, best_.ends);
    replace_if(better, fields.indices, best_.indices);
  }

  /// The modes with separate alpha. Unrotated, they can always keep its 0 and 255.
  void try_rotation(int rotation) {
    Floats whole[kBlockTexels];
    for (Floats& share : whole) share = all(1);
    Channel rotated[4]{};
    for (int c = 0; c < kAlpha; ++c) rotated[c] = channels_[c + 1 == rotation ? kAlpha : c];
    rotated[kAlpha] = channels_[rotation == 0 ? kAlpha : rotation - 1];

    for (const auto& [number, swaps] : {std::pair(5, 0), std::pair(4, 0), std::pair(4, 1)}) {
      const Mode& mode = kModes[number];
      const int index_bits[] = {mode.index_bits, mode.second_index_bits};
      const Line<3> colour =
          LineFit<3>(rotated, whole, {mode.colour_bits, mode.low_bit, index_bits[swaps]}).best();
      const Line<1> alpha =
          LineFit<1>(rotated + kAlpha, whole, {mode.alpha_bits, mode.low_bit, index_bits[1 - swaps]}).best();
      BasicFields<Floats> fields = blank_fields(number);
      fields.rotation = all(rotation);
      fields.swaps_indices = all(swaps);
      for (int end = 0; end < 2; ++end) {
        std::copy_n(colour.ends[end], 3, fields.ends[0][end]);
        fields.ends[0][end][kAlpha] = alpha.ends[end][0];
      }
      std::copy_n(colour.indices, kBlockTexels, fields.indices[0]);
      std::copy_n(alpha.indices, kBlockTexels, fields.indices[1]);
      consider(fields, colour.error + alpha.error);
    }
  }

  /// A mode whose lines go through N channels. `error` is what it costs before them.
  template <int N>
  void try_partition(int number, Floats partition, Floats error) {
    const Mode& mode = kModes[number];
    const Lanes partitions = lanes_of(partition);
    Lanes subsets[kBlockTexels];
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto& of_lane = subsets_of(mode.subsets, static_cast<int>(partitions[lane]));
      for (int i = 0; i < kBlockTexels; ++i) subsets[i][lane] = of_lane[i];
    }
    BasicFields<Floats> fields = blank_fields(number);
    fields.partition = partition;
    for (int subset = 0; subset < mode.subsets; ++subset) {
      Floats shares[kBlockTexels];
      for (int i = 0; i < kBlockTexels; ++i) {
        shares[i] = hn::IfThenElseZero(hn::LoadU(Tag(), subsets[i].data()) == all(subset), all(1));
      }
      const Line<N> line =
          LineFit<N>(channels_, shares, {mode.colour_bits, mode.low_bit, mode.index_bits}).best();
      for (int end = 0; end < 2; ++end) std::copy_n(line.ends[end], N, fields.ends[subset][end]);
      for (int i = 0; i < kBlockTexels; ++i) fields.indices[0][i] += line.indices[i] * shares[i];
      error += line.error;
      if (hn::AllFalse(Tag(), error < least_error_)) return;
    }
    consider(fields, error);
  }

  template <int N>
  PartitionSpreads partition_spreads(int subsets) const {
    PartitionSpreads spreads{};
    set_zero(spreads);
    for (int partition = 0; partition < kMaxPartitions; ++partition) {
      const auto& subset_of = subsets_of(subsets, partition);
      for (int subset = 0; subset < subsets; ++subset) {
        Moments<N> moments{};
        set_zero(moments);
        for (int i = 0; i < kBlockTexels; ++i) {
          if (subset_of[i] == subset) moments.add(channels_, i, all(1));
        }
        const Spread<N> spread = spread_of(moments);
        spreads.total[partition] += spread.total;
        spreads.along[partition] += spread.along;
      }
    }
    return spreads;
  }

  /// Modes with one number of subsets. A partition's error is estimated as all of the spread across its
  /// lines, and the share of that along them which evenly spaced points would leave.
  template <int N>
  void try_partitions(std::initializer_list<int> numbers, Floats error) {
    if (hn::AllFalse(Tag(), error < least_error_)) return;
    const PartitionSpreads spreads = partition_spreads<N>(kModes[*numbers.begin()].subsets);
    for (const int number : numbers) {
      const int partitions = 1 << kModes[number].partition_bits;
      const Floats captured = all(1 - 1.0F / (1 << 2 * kModes[number].index_bits));
      Floats estimates[kMaxPartitions];
      for (int p = 0; p < partitions; ++p) estimates[p] = spreads.total[p] - spreads.along[p] * captured;
      for (int tried = 0; tried < kPartitionsTried; ++tried) {
        Floats least = all(kForbidden);
        Floats choice = all(0);
        for (int p = 0; p < partitions; ++p) {
          replace_if(estimates[p] < least, all(p), choice);
          least = hn::Min(least, estimates[p]);
        }
        for (int p = 0; p < partitions; ++p) replace_if(choice == all(p), all(kForbidden), estimates[p]);
        try_partition<N>(number, choice, error);
      }
    }
  }

  void store(std::span<Fields> results) const {
    const auto scatter = [&](const auto& field_of) HWY_ATTR {
      const Lanes lanes = lanes_of(field_of(best_));
      for (size_t lane = 0; lane < results.size(); ++lane)
        field_of(results[lane]) = static_cast<int>(lanes[lane]);
    };
    scatter([](auto& fields) -> auto& { return fields.mode; });
    scatter([](auto& fields) -> auto& { return fields.partition; });
    scatter([](auto& fields) -> auto& { return fields.rotation; });
    scatter([](auto& fields) -> auto& { return fields.swaps_indices; });
    for (int end = 0; end < 2 * kMaxSubsets; ++end) {
      for (int c = 0; c < 4; ++c)
        scatter([&](auto& fields) -> auto& { return fields.ends[end / 2][end % 2][c]; });
    }
    for (int set = 0; set < 2; ++set) {
      for (int i = 0; i < kBlockTexels; ++i)
        scatter([&](auto& fields) -> auto& { return fields.indices[set][i]; });
    }
  }

  Channel channels_[4]{};
  Floats error_if_opaque_ = all(0);
  Floats least_error_ = all(kForbidden);
  BasicFields<Floats> best_ = blank_fields(0);
};

void search_blocks(std::span<const Block> blocks, std::span<Fields> results) {
  for (size_t first = 0; first < blocks.size(); first += kLanes) {
    const size_t count = std::min<size_t>(kLanes, blocks.size() - first);
    Search(blocks.subspan(first, count)).run(results.subspan(first, count));
  }
}

}  // namespace
}  // namespace warpfuse::texture::bc7::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::texture::bc7 {
namespace {

HWY_EXPORT(search_blocks);

bool is_flat(const Block& block) { return std::ranges::count(block, block[0]) == kBlockTexels; }

/// Mode 5 holds any one colour. Its 7-bit ends are at most 1 off, and the point a third of the way to the
/// next end on the other side makes that up.
Fields flat_fields(const Texel& texel) {
  Fields fields{.mode = 5};
  for (int c = 0; c < kAlpha; ++c) {
    const int near = widened(texel[c] & 0xfe, 7);
    fields.ends[0][0][c] = near;
    fields.ends[0][1][c] = near + 2 * (texel[c] - near);
  }
  fields.ends[0][0][kAlpha] = texel[kAlpha];
  std::ranges::fill(fields.indices[0], 1);
  return fields;
}

}  // namespace

void encode(std::span<const Block> blocks, uint8_t* bytes) {
  std::vector<Block> varied;
  std::ranges::remove_copy_if(blocks, std::back_inserter(varied), is_flat);
  std::vector<Fields> found(varied.size());
  HWY_DYNAMIC_DISPATCH(search_blocks)(varied, found);
  auto next = found.begin();
  for (const Block& block : blocks) {
    pack(is_flat(block) ? flat_fields(block[0]) : *next++, bytes);
    bytes += kBlockBytes;
  }
}

}  // namespace warpfuse::texture::bc7
#endif
