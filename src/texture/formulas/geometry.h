// Where texels, latents and parameters lie. docs/texture-format.md has the same in words.
//
// A mip is covered by patches of 4 x 4 blocks, and a block has 4 x 4 texels. The corners of a patch's blocks
// are its 5 x 5 nodes. Each node is a cell of the fine grid, and each corner of a patch is also a cell of the
// coarse one. A patch owns the cells that are not on its right or lower edge. Both grids wrap around.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::texture {

inline constexpr int kBlockSide = 4;
inline constexpr int kBlockTexels = kBlockSide * kBlockSide;
inline constexpr int kBlocksAcross = 4;
inline constexpr int kPatchBlocks = kBlocksAcross * kBlocksAcross;
inline constexpr int kPatchSide = kBlocksAcross * kBlockSide;
inline constexpr int kPatchTexels = kPatchSide * kPatchSide;
inline constexpr int kNodesAcross = kBlocksAcross + 1;
inline constexpr int kPatchNodes = kNodesAcross * kNodesAcross;
/// Numbered 2 y + x.
inline constexpr int kCorners = 4;
/// The texel at which the first patch starts, in x and y. That centres the fine cells on the squares of JPEG
/// and BCn, which many sources have been through.
inline constexpr int kOrigin = 2;

inline constexpr int kMaxMips = 15;
/// Features come in eights.
inline constexpr int kOctet = 8;
inline constexpr int kCoarseFeatures = kOctet;
inline constexpr int kMaxInputs = 128;
inline constexpr int kLayers = 3;
inline constexpr int kOutputs = 16;
inline constexpr int kLinearNeurons = kOutputs;
inline constexpr int kMaxWidth = 64;
inline constexpr int kInputTaps = kCorners * kBlockTexels;

enum Grid { kCoarse, kFine, kGrids };

struct Cell {
  Grid grid;
  int patch;
  /// Among the patch's fine cells, by rows.
  int slot;

  /// Among all cells.
  WARPFUSE_INLINE int index() const { return patch * (1 + kPatchBlocks) + (grid == kFine ? 1 + slot : 0); }
};

/// Features count from the coarse ones on through the fine. Each gives the network one input, through a
/// filter over a block's corners, and the first `repeats` of the fine ones give a second.
struct Shape {
  int fine;
  int repeats;
  /// Of both hidden layers.
  int width;

  WARPFUSE_INLINE constexpr int features() const { return kCoarseFeatures + fine; }
  WARPFUSE_INLINE constexpr int features_of(Grid grid) const {
    return grid == kFine ? fine : kCoarseFeatures;
  }
  static WARPFUSE_INLINE constexpr int first_feature(Grid grid) {
    return grid == kFine ? kCoarseFeatures : 0;
  }
  WARPFUSE_INLINE constexpr int inputs() const { return features() + repeats; }
  WARPFUSE_INLINE constexpr int feature_of(int input) const {
    return input < features() ? input : input - fine;
  }

  /// A patch's latents lie together: the coarse cell's, and then each fine cell's.
  WARPFUSE_INLINE constexpr int patch_latents() const { return kCoarseFeatures + kPatchBlocks * fine; }
  WARPFUSE_INLINE int64_t first_latent(Cell cell) const {
    return int64_t{cell.patch} * patch_latents() +
           (cell.grid == kFine ? kCoarseFeatures + cell.slot * fine : 0);
  }
  WARPFUSE_INLINE constexpr int feature_of_latent(int in_patch) const {
    return in_patch < kCoarseFeatures ? in_patch : kCoarseFeatures + (in_patch - kCoarseFeatures) % fine;
  }

  // The parameters are field's, row-major weights and then biases, followed by taps[input][corner][texel].
  WARPFUSE_INLINE constexpr int rows(int layer) const { return layer + 1 < kLayers ? width : kOutputs; }
  WARPFUSE_INLINE constexpr int cols(int layer) const { return layer == 0 ? inputs() : width; }
  WARPFUSE_INLINE constexpr int first_weight(int layer) const {
    return layer == 0 ? 0 : width * (inputs() + (layer - 1) * width);
  }
  WARPFUSE_INLINE constexpr int weights() const { return first_weight(kLayers - 1) + kOutputs * width; }
  WARPFUSE_INLINE constexpr int first_bias(int layer) const { return weights() + layer * width; }
  WARPFUSE_INLINE constexpr int first_tap(int input = 0) const {
    return first_bias(kLayers - 1) + kOutputs + input * kInputTaps;
  }
  WARPFUSE_INLINE constexpr int params() const { return first_tap(inputs()); }

  /// For a texel that is decoded alone, and so has the coarse features to interpolate at four nodes.
  WARPFUSE_INLINE constexpr int multiply_adds() const {
    return weights() + kCorners * (inputs() + kCorners * kCoarseFeatures);
  }
};

/// What the coarse cell at a patch's corner gives to a node.
WARPFUSE_INLINE float corner_share(int corner, int node_x, int node_y) {
  const int x = corner % 2 == 1 ? node_x : kBlocksAcross - node_x;
  const int y = corner / 2 == 1 ? node_y : kBlocksAcross - node_y;
  return static_cast<float>(x * y) * (1.0F / kPatchBlocks);
}

/// For a value from -size up to 2 size.
WARPFUSE_INLINE int wrapped_once(int value, int size) {
  return value < 0 ? value + size : value >= size ? value - size : value;
}

/// Cells are stored in tiles, which can be read alone. Those at a grid's edges are cut short.
inline constexpr int kTileCols = 8;
inline constexpr int kTileRows = 4;

struct Mip {
  int width;
  int height;
  /// In patches.
  int across;
  int down;
  int first_patch;
  /// Its coarse tiles come before its fine ones.
  int first_tile;

  WARPFUSE_INLINE int cols(Grid grid) const { return grid == kFine ? kBlocksAcross * across : across; }
  WARPFUSE_INLINE int rows(Grid grid) const { return grid == kFine ? kBlocksAcross * down : down; }
  WARPFUSE_INLINE int tiles_across(Grid grid) const { return ceil_div(cols(grid), kTileCols); }
  WARPFUSE_INLINE int tiles_down(Grid grid) const { return ceil_div(rows(grid), kTileRows); }
  WARPFUSE_INLINE int tiles(Grid grid) const { return tiles_across(grid) * tiles_down(grid); }

  // These wrap around once.
  WARPFUSE_INLINE int patch(int x, int y) const {
    return first_patch + wrapped_once(y, down) * across + wrapped_once(x, across);
  }
  WARPFUSE_INLINE Cell cell(Grid grid, int x, int y) const {
    if (grid == kCoarse) return {grid, patch(x, y), 0};
    return {grid, patch(x >> 2, y >> 2), (y & 3) * kBlocksAcross + (x & 3)};
  }
};

struct Patch {
  Mip mip;
  int x;
  int y;

  /// The one whose coarse cell is at this one's corner, and the one that has this one's at its corner.
  WARPFUSE_INLINE int ahead(int corner) const { return mip.patch(x + corner % 2, y + corner / 2); }
  WARPFUSE_INLINE int behind(int corner) const { return mip.patch(x - corner % 2, y - corner / 2); }
  WARPFUSE_INLINE Cell node(int node_x, int node_y) const {
    return mip.cell(kFine, kBlocksAcross * x + node_x, kBlocksAcross * y + node_y);
  }
};

struct Tile {
  Mip mip;
  Grid grid;
  /// In tiles.
  int x;
  int y;

  WARPFUSE_INLINE int index() const {
    return mip.first_tile + (grid == kFine ? mip.tiles(kCoarse) : 0) + y * mip.tiles_across(grid) + x;
  }

  /// Calls `visit(x, y)` for its cells in the order of the file, in which every other row goes backwards so
  /// that each cell follows a neighbour.
  template <class Visit>
  WARPFUSE_INLINE void for_each_cell(Visit&& visit) const {
    const int left = x * kTileCols, top = y * kTileRows;
    const int cols = mip.cols(grid) - left < kTileCols ? mip.cols(grid) - left : kTileCols;
    for (int row = 0; row < kTileRows && top + row < mip.rows(grid); ++row) {
      for (int i = 0; i < cols; ++i) visit(left + (row % 2 == 0 ? i : cols - 1 - i), top + row);
    }
  }
};

struct Geometry {
  int mips = 0;
  int patches = 0;
  int tiles = 0;
  Mip mip[kMaxMips] = {};

  Geometry() = default;
  WARPFUSE_INLINE Geometry(int width, int height, int count) : mips(count) {
    for (int i = 0; i < count; ++i) {
      mip[i] = {width, height, ceil_div(width, kPatchSide), ceil_div(height, kPatchSide), patches, tiles};
      patches += mip[i].across * mip[i].down;
      tiles += mip[i].tiles(kCoarse) + mip[i].tiles(kFine);
      width = width > 1 ? width / 2 : 1;
      height = height > 1 ? height / 2 : 1;
    }
  }

  WARPFUSE_INLINE int64_t cells(Grid grid) const {
    return int64_t{patches} * (grid == kFine ? kPatchBlocks : 1);
  }

  WARPFUSE_INLINE Patch patch(int index) const {
    const Mip& own = holder<&Mip::first_patch>(index);
    return {own, (index - own.first_patch) % own.across, (index - own.first_patch) / own.across};
  }

  WARPFUSE_INLINE Tile tile(int index) const {
    const Mip& own = holder<&Mip::first_tile>(index);
    const Grid grid = index - own.first_tile < own.tiles(kCoarse) ? kCoarse : kFine;
    index -= own.first_tile + (grid == kFine ? own.tiles(kCoarse) : 0);
    return {own, grid, index % own.tiles_across(grid), index / own.tiles_across(grid)};
  }

 private:
  template <int Mip::*First>
  WARPFUSE_INLINE const Mip& holder(int index) const {
    int i = 0;
    while (i + 1 < mips && mip[i + 1].*First <= index) ++i;
    return mip[i];
  }
};

}  // namespace warpfuse::texture
