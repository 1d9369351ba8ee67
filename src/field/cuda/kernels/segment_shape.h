// A segment is a run of consecutive layers that one kernel computes with their weights in shared memory. A
// small network is one segment; a larger one is cut into several. The planner and the kernels both read this
// file, so they agree on every size and offset.
#pragma once

#include "warpfuse/base/portable.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

inline constexpr int kWarpgroupWarps = 4;
/// Layers are unrolled, so this bounds compile time and code size.
inline constexpr int kMaxSegmentLayers = 12;

struct SegmentShape {
  // The problem. All widths are multiples of 16.
  int n_layers;
  int inputs;
  int width;  ///< between its layers
  int outputs;
  /// If its last layer is the network's: `outputs`, or 8 if the rest are all padding. Otherwise 0.
  int network_outputs;
  Activation activation;
  bool follows_hidden_layer;
  /// Whether training sends deltas back through the first layer.
  bool needs_input_deltas;

  // The configuration.
  int warps;
  int tiles;  ///< of 16 samples, for each warp
  int blocks_per_sm;

  WARPFUSE_INLINE constexpr bool ends_network() const { return network_outputs > 0; }
  WARPFUSE_INLINE constexpr int threads() const { return 32 * warps; }
  WARPFUSE_INLINE constexpr int warp_samples() const { return 16 * tiles; }
  WARPFUSE_INLINE constexpr int block_samples() const { return warps * warp_samples(); }

  /// A layer's inputs; cols(n_layers) is the segment's outputs.
  WARPFUSE_INLINE constexpr int cols(int layer) const {
    return layer == 0 ? inputs : layer < n_layers ? width : outputs;
  }
  WARPFUSE_INLINE constexpr int rows(int layer) const { return cols(layer + 1); }
  /// The rows worth computing.
  WARPFUSE_INLINE constexpr int live_rows(int layer) const {
    return layer == n_layers - 1 && ends_network() ? network_outputs : rows(layer);
  }

  /// What produced a layer's inputs.
  WARPFUSE_INLINE constexpr Activation activation_before(int layer) const {
    if (layer == 0 && !follows_hidden_layer) return Activation::kNone;
    return activation;
  }

  WARPFUSE_INLINE constexpr int weights_before(int layer) const {
    int count = 0;
    for (int l = 0; l < layer; ++l) count += rows(l) * cols(l);
    return count;
  }
  WARPFUSE_INLINE constexpr int weight_bytes() const { return 2 * weights_before(n_layers); }

  // Training keeps, after the weights, a panel of block_samples() rows for each layer's inputs, and one more
  // for the last layer's deltas. A lone layer that passes no values either way leaves out the weights.
  WARPFUSE_INLINE constexpr bool training_reads_weights() const {
    return n_layers > 1 || ends_network() || needs_input_deltas;
  }
  WARPFUSE_INLINE constexpr int panel_offset_bytes(int layer) const {
    int bytes = training_reads_weights() ? weight_bytes() : 0;
    for (int l = 0; l < layer; ++l) bytes += 2 * block_samples() * cols(l);
    return bytes;
  }
};

}  // namespace warpfuse::field
