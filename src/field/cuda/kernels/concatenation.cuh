// An encoding as the Source of the fused network. A lane computes just the features that its registers hold.
#pragma once

#include "field/cuda/kernels/part.cuh"

namespace warpfuse::field {

/// `Parts` cover every column once.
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
    fragment = {};
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      PartList<Parts...>::for_each(arguments, [&]<class Part>(const Part& part) {
        part.fill(first + 16 * tile, [&](int octet, int half, HalfPair pair) {
          fragment.pair[tile][octet][half] |=
              pair & mask(Part::kFirstCol - 8 * octet, Part::kEndCol - 8 * octet);
        });
      });
    }
  }

 private:
  /// Those of a lane's two columns of an octet that lie from `begin` up to `end`. For most octets that is
  /// both, which the compiler sees.
  static WARPFUSE_INLINE uint32_t mask(int begin, int end) {
    const auto holds = [&](int col) { return (begin <= 0 || col >= begin) && (end >= 8 || col < end); };
    return (holds(lane_column()) ? 0xffff : 0) | (holds(lane_column() + 1) ? 0xffff0000 : 0);
  }
};

}  // namespace warpfuse::field
