// A network's inputs: those of KataGo's model versions 8 to 17. docs/go-rules.md lists them.
#pragma once

#include "warpfuse/go/position.h"
#include "warpfuse/go/records.h"
#include "warpfuse/go/symmetry.h"

namespace warpfuse::go {

/// The defaults show the position as it is. KataGo's name for each setting is in brackets.
struct FeatureOptions {
  /// For the player to move: log2 of its playouts over the opponent's (playoutDoublingAdvantage).
  float playout_doubling_advantage = 0;
  /// What a draw is worth to White, from 0 to 1 (drawEquivalentWinsForWhite).
  float draw_value_for_white = 0.5;
  /// The most recent moves to show. To ignore those before a search's root, give the depth below it.
  int max_history = Position::kRecentMoves;
  /// Hides that a pass would end the game. For the root of a search (conservativePass).
  bool is_conservative_pass = false;
  /// Hides it when the player to move would not win by it (enablePassingHacks).
  bool has_passing_hacks = false;
  /// The model's flag (preferPassAliveUnderSuicideRules). The position's convention has the same effect.
  bool pass_alive_assumes_suicide = false;
};

/// Entries past the board's last point are 0. Threads may call it at once.
Features features_of(const Position& position, const FeatureOptions& options = {});

/// For a cache of evaluations. Like Position::key(), it leaves out which moves came last, so that
/// transpositions share an entry; but a position shown with no history has a key of its own.
Key evaluation_key(const Position& position, const FeatureOptions& options = {});

}  // namespace warpfuse::go
