#pragma once

#include "warpfuse/go/board.h"

namespace warpfuse::go::gtp {

/// Turns a value from White's side into one from this player's, and back.
constexpr double sign_for(Color player) { return player == Color::kWhite ? 1 : -1; }

/// For arrays with an entry for each player.
constexpr size_t index_of(Color player) { return static_cast<size_t>(player); }

}  // namespace warpfuse::go::gtp
