#pragma once

#include "go/rules/chains.h"

namespace warpfuse::go {

struct Ladders {
  /// Of either colour: chains in atari that cannot escape, and chains with two liberties that can be put
  /// there.
  Bitboard stones;
  /// With which `attacker` catches a chain with two liberties. None if that is Color::kNone.
  Bitboard starting_moves;
};

/// `chains` is as it was afterwards. `points` is the board's area, which bounds the length of a ladder.
Ladders read_ladders(Chains& chains, int points, Color attacker);

}  // namespace warpfuse::go
