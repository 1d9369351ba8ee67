#pragma once

#include "warpfuse/go/board.h"

namespace warpfuse::go::gtp {

/// For arrays with an entry for each player.
constexpr size_t index_of(Color player) { return static_cast<size_t>(player); }

}  // namespace warpfuse::go::gtp
