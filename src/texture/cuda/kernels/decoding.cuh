// What decoding and sampling share: field's inference, and the way from its outputs to texels.
//
// Generated before this file: kPlan, Sample, kChannels, kMaskChannel.
#pragma once

#include "texture/cuda/kernels/filters.cuh"

namespace warpfuse::texture {

inline constexpr int kWarpTexels = kTiles * kBlockTexels;

WARPFUSE_INLINE Channel* shared_channels() { return shared_at<Channel, kPlan.channels_offset()>(); }

/// A warp's own part of the staging area.
WARPFUSE_INLINE HalfPair* warp_staging() {
  constexpr int kWarpPairs = kPlan.staged_rows() / kPlan.warps * kPairs;
  return shared_at<HalfPair, kPlan.staging_offset()>() + warp_index() * kWarpPairs;
}

/// A lane's channels of the texel in one of its rows. Only the lane that has the mask calls `mask_state()`.
template <class StateOfMask>
WARPFUSE_INLINE void store_texel(const Outputs& outputs, int tile, int half, StateOfMask&& mask_state,
                                 Sample* texel) {
#pragma unroll
  for (int i = 0; i < round_up(kChannels, kOctet) / 4; ++i) {
    const int channel = i / 2 * kOctet + lane_column() + i % 2;
    if (i / 2 * kOctet + i % 2 >= kChannels || channel >= kChannels) continue;
    const float2 pair = outputs.pair[tile][i / 2][half];
    const bool may_be_mask = kMaskChannel != kNoMask && kMaskChannel / kOctet * 2 + kMaskChannel % 2 == i;
    texel[channel] = shared_channels()[channel].sample<Sample>(
        i % 2 == 0 ? pair.x : pair.y, may_be_mask && channel == kMaskChannel ? mask_state() : kBetween);
  }
}

/// `ends` is both the Source and the Output of infer_segment.
template <class Ends>
WARPFUSE_INLINE void run_network(const DecodingNetwork& network, int texels, const Ends& ends) {
  if (threadIdx.x < kOutputs) shared_channels()[threadIdx.x] = network.finish.channel[threadIdx.x];
  field::infer_segment<kSegment>(
      {.n_samples = texels, .weights = network.working_copy, .biases = network.biases}, ends, ends);
}

struct KeepsNothing {
  template <int Layer, class Activations>
  WARPFUSE_INLINE void keep(const Activations& /*activations*/, int /*first*/) const {}
};

}  // namespace warpfuse::texture
