#pragma once

#include "go/config/config.h"
#include "warpfuse/go/position.h"

namespace warpfuse::go {

/// The keys that say how a game's moves are read. Changes those that `config` sets, and throws ConfigError.
inline void read_convention_keys(Config& config, Conventions& conventions, Cleanup& cleanup) {
  config.read("assumeMultipleStartingBlackMovesAreHandicap", conventions.opening_moves_are_handicap);
  if (bool prevents = true; config.read("preventCleanupPhase", prevents))
    cleanup = prevents ? Cleanup::kPostponed : Cleanup::kPlayed;
}

}  // namespace warpfuse::go
