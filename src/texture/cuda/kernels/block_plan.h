// How a block runs the network, and what it keeps in shared memory. The host reads this too.
#pragma once

#include "field/cuda/kernels/segment_shape.h"
#include "texture/formulas/texels.h"

namespace warpfuse::texture {

enum Job { kTraining, kDecoding, kSampling };

struct BlockPlan {
  Job job;
  Shape shape;
  int warps;
  /// For each warp. A tile is a block's texels or, in sampling, any 16.
  int tiles;
  int blocks_per_sm;
  /// Otherwise they are read through the L1.
  bool shares_taps;

  WARPFUSE_INLINE constexpr field::SegmentShape segment() const {
    return {.n_layers = kLayers,
            .inputs = shape.inputs(),
            .width = shape.width,
            .outputs = kOutputs,
            .network_outputs = kOutputs,
            .neurons = shape.width,
            .has_biases = true,
            .activation = field::Activation::kReLU,
            .needs_input_deltas = job == kTraining,
            .sums_gradients = job == kTraining,
            .linear_neurons = kLinearNeurons,
            .warps = warps,
            .tiles = tiles,
            .blocks_per_sm = blocks_per_sm};
  }

  WARPFUSE_INLINE constexpr int threads() const { return 32 * warps; }
  /// Rows of a patch's blocks that are trained at once.
  WARPFUSE_INLINE constexpr int strips() const { return warps * tiles / kBlocksAcross; }
  WARPFUSE_INLINE constexpr int tap_bytes() const { return 2 * shape.inputs() * kInputTaps; }

  /// Nodes: for the block's strips, or for each warp's run of blocks. In sampling, each warp's inputs.
  WARPFUSE_INLINE constexpr int staged_rows() const {
    if (job == kTraining) return (strips() + 1) * kNodesAcross;
    return warps * (job == kDecoding ? 2 * (tiles + 1) : tiles * kBlockTexels);
  }

  // These follow what field's network keeps.
  WARPFUSE_INLINE constexpr int staging_offset() const {
    return job == kTraining ? segment().training_bytes() : segment().param_bytes();
  }
  WARPFUSE_INLINE constexpr int taps_offset() const {
    return staging_offset() + 2 * staged_rows() * shape.inputs();
  }
  WARPFUSE_INLINE constexpr int channels_offset() const {
    return taps_offset() + (shares_taps ? tap_bytes() : 0);
  }
  WARPFUSE_INLINE constexpr int shared_bytes() const {
    return channels_offset() + kOutputs * static_cast<int>(sizeof(Channel));
  }
};

}  // namespace warpfuse::texture
