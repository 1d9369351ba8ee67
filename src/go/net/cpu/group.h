// Boards that go through the network together, and so share each reading of the weights.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "linalg/cpu/winograd_tiles.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {

/// Groups are measured in Winograd tiles, which also bound their points and boards.
inline constexpr int64_t kTilePoints =
    linalg::WinogradTiles::kOutputSide * linalg::WinogradTiles::kOutputSide;
inline constexpr int64_t kFullBoardTiles = 16;

inline linalg::ImageSize size_of(const Features& board) { return {board.height, board.width}; }

struct Point {
  int16_t board;
  int8_t x;
  int8_t y;
};

/// Its points are numbered board after board, and are the rows of its tensors.
struct Group {
  Group(std::span<const Features> features, std::span<Logits> results);

  int64_t points_of(int64_t board) const { return starts[board + 1] - starts[board]; }

  std::span<const Features> boards;
  std::span<Logits> logits;
  /// Each board's first point, and then the number of points.
  std::vector<int64_t> starts;
  std::vector<Point> points;
  linalg::WinogradTiles tiles;
};

/// The sizes of consecutive groups of about equal work. None has more than `most_tiles`, which is at least
/// kFullBoardTiles. Where the boards allow it, there are equally many for each of the `teams`.
std::vector<int64_t> group_sizes(std::span<const Features> batch, int64_t most_tiles, int64_t teams);

}  // namespace warpfuse::go
