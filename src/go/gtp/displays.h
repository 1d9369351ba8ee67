// The replies that draw a board, in KataGo's layout.
#pragma once

#include <string>

#include "go/gtp/game_record.h"
#include "warpfuse/go/evaluation.h"

namespace warpfuse::go::gtp {

/// For `showboard`. The last three moves are numbered.
std::string board_display(const GameRecord& game);
/// For `kata-raw-nn`.
std::string evaluation_display(const Evaluation& evaluation, int symmetry, const Board& board);

}  // namespace warpfuse::go::gtp
