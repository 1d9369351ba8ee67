#pragma once

#include <compare>

namespace warpfuse::linalg {

/// How a GPU's kernel cuts a product up. Its sizes are in elements.
struct Tiling {
  int tile_m = 0;
  int tile_n = 0;
  int tile_k = 0;
  /// Steps of tile_k that shared memory holds.
  int stages = 0;
  /// On Hopper, 2 lets one warpgroup multiply a tile while another stores the one before.
  int teams = 1;
  /// On Hopper, the tiles of a cluster of blocks, which load what they have in common only once.
  int cluster_m = 1;
  int cluster_n = 1;
  /// Parts of k that are summed apart, and then added in order.
  int splits = 1;

  auto operator<=>(const Tiling&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace warpfuse::linalg
