// An encoding as the Source of the fused network. A lane computes just the features that its registers hold.
#pragma once

#include "field/cuda/kernels/part.cuh"

namespace warpfuse::field {

/// `Parts` cover every column once. Which of them meet in an octet is known at compile time.
template <class... Parts>
struct Concatenation {
  const SegmentArguments& arguments;

  WARPFUSE_INLINE explicit Concatenation(const SegmentArguments& arguments) : arguments(arguments) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    (Parts(arguments).template prefetch<Tiles>(first), ...);
  }

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void load(Fragment<Tiles, Cols>& fragment, int first) const {
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      unrolled<0, Cols / 8>([&]<int Octet>() {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          fragment.pair[tile][Octet][half] = (share<Parts, Octet>(first, tile, half) | ...);
        }
      });
    }
  }

 private:
  /// The part's columns of a lane's pair, with zeros in the others.
  template <class Part, int Octet>
  WARPFUSE_INLINE HalfPair share(int first, int tile, int half) const {
    constexpr int kBegin = Part::kFirstCol - 8 * Octet, kEnd = Part::kEndCol - 8 * Octet;
    if constexpr (kEnd <= 0 || kBegin >= 8) {
      return 0;
    } else {
      const auto holds = [](int col) { return (kBegin <= 0 || col >= kBegin) && (kEnd >= 8 || col < kEnd); };
      const uint32_t mask = (holds(lane_column()) ? 0xffff : 0) | (holds(lane_column() + 1) ? 0xffff0000 : 0);
      return Part(arguments).template pair<Octet>(first, tile, half) & mask;
    }
  }
};

}  // namespace warpfuse::field
