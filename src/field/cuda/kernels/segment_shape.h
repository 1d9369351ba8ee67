// A segment is a run of consecutive layers that one kernel computes with their weights in shared memory. A
// small network is one segment; a larger one is cut into several. The planner and the kernels both read this
// file, so they agree on every size and offset.
#pragma once

#include "field/formulas/activation.h"

namespace warpfuse::field {

inline constexpr int kWarpgroupWarps = 4;
/// Layers are unrolled, so this bounds compile time and code size.
inline constexpr int kMaxSegmentLayers = 12;
/// For each warp of solo training, to bring its sums together with the others'.
inline constexpr int kSoloStagingBytes = 4096;

struct SegmentShape {
  // The problem. All widths are multiples of 16.
  int n_layers;
  int inputs;
  int width;  ///< between its layers
  int outputs;
  /// If its last layer is the network's: `outputs`, or 8 if the rest are all padding. Otherwise 0.
  int network_outputs;
  /// Of the network's hidden layers, which are padded to `width` with neurons whose weights are zero.
  int neurons;
  bool has_biases;
  Activation activation;
  bool follows_hidden_layer;
  /// Whether training sends deltas back through the first layer.
  bool needs_input_deltas;
  /// Whether training finds the parameters' gradients, or only the deltas.
  bool sums_gradients;
  /// See second_order.cuh.
  bool is_dual;
  /// So many of each hidden layer's last neurons have no activation, which makes a path round the others. A
  /// multiple of 8, and only for a whole network that does not train solo.
  int linear_neurons;

  // The configuration.
  int warps;
  int tiles;  ///< of 16 samples, for each warp
  int blocks_per_sm;
  /// Whether it trains as in solo_training.cuh.
  bool is_solo;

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

  /// Whether training must keep the activation's slopes as well as its results.
  WARPFUSE_INLINE constexpr bool keeps_slopes() const { return !result_gives_slope(activation); }

  /// What training takes a layer's input deltas back through. Slopes do not travel between segments, so there
  /// the segment below does that, computing its last layer once more.
  WARPFUSE_INLINE constexpr Activation activation_before(int layer) const {
    if (layer == 0 && (!follows_hidden_layer || keeps_slopes())) return Activation::kNone;
    return activation;
  }

  WARPFUSE_INLINE constexpr int weights_before(int layer) const {
    int count = 0;
    for (int l = 0; l < layer; ++l) count += rows(l) * cols(l);
    return count;
  }
  WARPFUSE_INLINE constexpr int weight_bytes() const { return 2 * weights_before(n_layers); }

  WARPFUSE_INLINE constexpr int biases_before(int layer) const {
    return layer < n_layers ? layer * width : (n_layers - 1) * width + outputs;
  }
  /// The weights, and then the biases in fp32.
  WARPFUSE_INLINE constexpr int param_bytes() const {
    return weight_bytes() + (has_biases ? round_up(4 * biases_before(n_layers), 128) : 0);
  }

  // A weight's or bias's number among the model's own parameters, counted from the segment's first. It is
  // negative for those of the neurons that pad a hidden layer.
  WARPFUSE_INLINE constexpr int unpadded_weight(int index) const {
    const int first_size = rows(0) * inputs;
    const int first_cols = follows_hidden_layer ? neurons : inputs;
    if (index < first_size) return unpadded(0, index / inputs, index % inputs, first_cols, 0);
    return unpadded(1, (index - first_size) / width, (index - first_size) % width, neurons,
                    neurons * first_cols);
  }
  WARPFUSE_INLINE constexpr int unpadded_bias(int index) const { return unpadded(0, index, 0, 1, 0); }

  // Training keeps, after the parameters, a panel of block_samples() rows for each layer's inputs, one more
  // for the last layer's deltas, and then any panels of slopes. A lone layer that passes no values either way
  // leaves out the parameters.
  WARPFUSE_INLINE constexpr bool trains_last_layer_forward() const {
    return ends_network() || keeps_slopes();
  }
  WARPFUSE_INLINE constexpr bool training_reads_params() const {
    return n_layers > 1 || trains_last_layer_forward() || needs_input_deltas;
  }
  WARPFUSE_INLINE constexpr int panel_offset_bytes(int layer) const {
    int bytes = training_reads_params() ? param_bytes() : 0;
    for (int l = 0; l < layer; ++l) bytes += 2 * block_samples() * cols(l);
    return bytes;
  }
  /// Of the slopes of a layer's inputs, from layer 1 on.
  WARPFUSE_INLINE constexpr int slope_offset_bytes(int layer) const {
    return panel_offset_bytes(n_layers + 1) +
           (keeps_slopes() ? 2 * block_samples() * width * (layer - 1) : 0);
  }
  /// Solo training has no panels.
  WARPFUSE_INLINE constexpr int training_bytes() const {
    const int staging_bytes = warps * kSoloStagingBytes;
    if (is_solo) return param_bytes() > staging_bytes ? param_bytes() : staging_bytes;
    return slope_offset_bytes(n_layers);
  }
  /// What each thread takes there for the gradients of the layers before `layer`.
  WARPFUSE_INLINE constexpr int solo_registers_before(int layer) const {
    int count = 0;
    for (int l = 0; l < layer; ++l) count += live_rows(l) * cols(l) / 32;
    return count;
  }

  /// `row` runs on through the layers from `layer` up, whose first parameter is number `first`.
  WARPFUSE_INLINE constexpr int unpadded(int layer, int row, int col, int true_cols, int first) const {
    const int above = row / width < n_layers - 1 - layer ? row / width : n_layers - 1 - layer;
    row -= above * width;
    const bool is_output = ends_network() && layer + above == n_layers - 1;
    if (col >= true_cols || (row >= neurons && !is_output)) return -1;
    return first + (above * neurons + row) * true_cols + col;
  }
};

}  // namespace warpfuse::field
