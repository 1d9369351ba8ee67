// How a block shares out a segment's weight gradients, which stay in its registers for the whole kernel.
#pragma once

#include "field/cuda/kernels/segment_shape.h"

namespace warpfuse::field {

/// With wgmma: a rectangle of one layer's gradient that one warpgroup sums. It is 64 wide along the
/// instruction's M, which runs over the layer's rows unless the patch is `transposed`.
struct GradientPatch {
  int layer;
  bool transposed;
  int first_m;
  int first_n;
  int n;
  int owner;
  int first_register;
};

/// Patches are large, since wgmma reads less shared memory for each sum the wider it is. Each goes to the
/// warpgroup that holds least so far.
struct WarpgroupSplit {
  static constexpr int kMaxPatches = 2 * kMaxSegmentLayers + 6;  // the first layer may have eight
  static constexpr int kMaxGroups = 4;

  GradientPatch patches[kMaxPatches] = {};
  int first_patch[kMaxSegmentLayers + 1] = {};  ///< of each layer, and then the end
  int registers[kMaxGroups] = {};

  WARPFUSE_INLINE constexpr explicit WarpgroupSplit(const SegmentShape& shape) {
    int n_patches = 0;
    for (int layer = 0; layer < shape.n_layers; first_patch[++layer] = n_patches) {
      const int rows = shape.live_rows(layer);
      const int cols = shape.cols(layer);
      const bool transposed = round_up(cols, 64) * rows < round_up(rows, 64) * cols;
      const int m_extent = transposed ? cols : rows;
      const int n_extent = transposed ? rows : cols;
      for (int m = 0; m < m_extent; m += 64) {
        for (int n = 0; n < n_extent; n += 128) {
          int owner = 0;
          for (int group = 1; group < shape.warps / kWarpgroupWarps; ++group) {
            if (registers[group] < registers[owner]) owner = group;
          }
          const int length = n_extent - n < 128 ? n_extent - n : 128;
          patches[n_patches++] = {layer, transposed, m, n, length, owner, registers[owner]};
          registers[owner] += length / 2;
        }
      }
    }
  }

  WARPFUSE_INLINE constexpr bool owns_part_of(int group, int layer) const {
    for (int i = first_patch[layer]; i < first_patch[layer + 1]; ++i) {
      if (patches[i].owner == group) return true;
    }
    return false;
  }
};

/// With mma.sync: every warp sums an equal rectangle of every layer, so that all run the same code. Where a
/// layer has fewer rectangles than there are warps, several share one and take turns at the samples.
struct WarpSplit {
  int rows = 0;  ///< of a rectangle
  int cols = 0;
  int down = 0;  ///< rectangles
  int across = 0;
  int turns = 0;

  WARPFUSE_INLINE constexpr WarpSplit(const SegmentShape& shape, int layer) {
    const int layer_rows = shape.rows(layer);
    const int layer_cols = shape.cols(layer);
    for (int r = 16; r <= layer_rows; r += 16) {
      for (int c = 16; c <= layer_cols; c += 16) {
        if (ceil_div(layer_rows, r) * ceil_div(layer_cols, c) > shape.warps) continue;
        // Fewest registers, then fewest loads.
        if (rows == 0 || r * c < rows * cols || (r * c == rows * cols && r + c < rows + cols)) {
          rows = r;
          cols = c;
        }
      }
    }
    down = ceil_div(layer_rows, rows);
    across = ceil_div(layer_cols, cols);
    turns = shape.warps / (down * across);
    while (shape.warps % turns != 0) --turns;
  }

  static WARPFUSE_INLINE constexpr int most_turns(const SegmentShape& shape) {
    int most = 1;
    for (int layer = 0; layer < shape.n_layers; ++layer) {
      if (const WarpSplit split(shape, layer); split.turns > most) most = split.turns;
    }
    return most;
  }

  /// Each thread's registers for the layers before `layer`.
  static WARPFUSE_INLINE constexpr int registers_before(const SegmentShape& shape, int layer) {
    int count = 0;
    for (int l = 0; l < layer; ++l) {
      const WarpSplit split(shape, l);
      count += split.rows * split.cols / 32;
    }
    return count;
  }
};

/// Both splits may read this far past the last panel, into sums that they never use.
WARPFUSE_INLINE constexpr int panel_overrun_bytes(const SegmentShape& shape, bool wgmma) {
  const int last = shape.n_layers - 1;
  const WarpSplit split(shape, last);
  return 16 * ((wgmma ? round_up(shape.outputs, 64) : split.down * split.rows) - shape.outputs);
}

}  // namespace warpfuse::field
