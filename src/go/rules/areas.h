// Whom the points of a board belong to.
#pragma once

#include <array>

#include "go/rules/chains.h"
#include "warpfuse/go/position.h"

namespace warpfuse::go {

/// A set of cells for each player.
class Areas {
 public:
  Bitboard& operator[](Color player) { return cells_[static_cast<int>(player)]; }
  const Bitboard& operator[](Color player) const { return cells_[static_cast<int>(player)]; }

 private:
  std::array<Bitboard, 2> cells_;
};

struct BoardCount {
  Areas areas;
  /// Those areas' sizes, less any tax on groups.
  int white_minus_black = 0;
};

/// Chains that the opponent could never capture, and the regions among them that have no room for two eyes.
Areas pass_alive_areas(const Board& board, const Chains& chains, bool assumes_suicide);

/// What the position's rules count. `chains` are those of its board.
BoardCount count_board(const Position& position, const Chains& chains, bool assumes_suicide);

}  // namespace warpfuse::go
