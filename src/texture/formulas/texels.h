// From the network's outputs to texels.
#pragma once

#include "texture/formulas/companding.h"
#include "texture/formulas/geometry.h"
#include "warpfuse/texture/place.h"

namespace warpfuse::texture {

/// A NaN becomes `low`.
WARPFUSE_INLINE float clamped(float x, float low, float high) {
#ifdef __CUDACC_RTC__
  return fminf(fmaxf(x, low), high);
#else
  return x > high ? high : x > low ? x : low;
#endif
}

enum MaskState { kBetween, kZero, kOne, kMaskStates };

/// A level is a companded sample. A constant channel has a scale of 0, and its sample in all three others.
struct alignas(16) Channel {
  float offset = 0;
  float scale = 0;
  float low = 0;
  float high = 0;

  template <class Sample>
  WARPFUSE_INLINE Sample sample(float output, MaskState state) const {
    const float level = state == kBetween ? clamped(offset + scale * output, low, high)
                        : state == kOne   ? 1.0F
                                          : 0.0F;
    if constexpr (sizeof(Sample) == sizeof(float)) {
      return scale == 0 ? level : expanded(level);
    } else {
      constexpr float kTop = static_cast<Sample>(-1);
      const float raised = clamped(level, 0, 1) * kTop + 0.5F;
      return static_cast<Sample>(static_cast<int>(raised));
    }
  }
};

/// A mask has a word for each square of 16 x 16 texels, numbered as the patches are. That is either the state
/// of them all, or kMaskStates more than the index of 16 further words: one for each row, with two bits a
/// texel.
WARPFUSE_INLINE MaskState mask_state(const uint32_t* mask, const Mip& mip, int x, int y) {
  const uint32_t square = mask[mip.first_patch + y / kPatchSide * mip.across + x / kPatchSide];
  if (square < kMaskStates) return static_cast<MaskState>(square);
  return static_cast<MaskState>(mask[square - kMaskStates + y % kPatchSide] >> x % kPatchSide * 2 & 3);
}

inline constexpr int kNoMask = -1;

struct Finish {
  int channels = 0;
  int mask_channel = kNoMask;
  const uint32_t* mask = nullptr;
  Channel channel[kOutputs] = {};
};

/// The texel that any place stands for.
WARPFUSE_INLINE Place brought_inside(const Geometry& geometry, Place place) {
  const int mip = place.mip < 0 ? 0 : place.mip < geometry.mips ? place.mip : geometry.mips - 1;
  const auto wrapped = [](int value, int size) {
    return value >= 0 && value < size ? value : wrapped_once(value % size, size);
  };
  return {wrapped(place.x, geometry.mip[mip].width), wrapped(place.y, geometry.mip[mip].height), mip};
}

/// Along one axis: the block that holds a texel, which for the first texels is -1, and their place in it.
WARPFUSE_INLINE int block_of(int texel) { return (texel - kOrigin) >> 2; }
WARPFUSE_INLINE int place_in_block(int texel) { return (texel - kOrigin) & 3; }

}  // namespace warpfuse::texture
