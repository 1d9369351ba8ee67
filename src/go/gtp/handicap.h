// Where handicap stones go on an empty board. Both throw Error for a count that the board has no room for.
#pragma once

#include <vector>

#include "warpfuse/go/board.h"

namespace warpfuse::go::gtp {

/// On the star points, as GTP prescribes.
std::vector<Move> fixed_handicap(const Board& board, int count);
/// The star points for as long as they last, and then the most open points.
std::vector<Move> free_handicap(const Board& board, int count);

}  // namespace warpfuse::go::gtp
