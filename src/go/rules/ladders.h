#pragma once

#include <vector>

#include "go/rules/chains.h"

namespace warpfuse::go {

/// The ladders on successive boards of a game. A move disturbs few of them, and only those are read again.
class Ladders {
 public:
  /// `points` is the board's area, which bounds the length of a chase.
  Ladders(int points, Color attacker) : points_(points), attacker_(attacker) {}

  /// Reads those not known yet. `chains` is as it was afterwards.
  void read(Chains& chains);
  /// Drops those that a move may have changed. `chains` are those of `after`.
  void forget_disturbed(const Board& before, const Board& after, const Chains& chains);

  /// Of either colour: chains in atari that cannot escape, and chains with two liberties that can be put
  /// there.
  Bitboard stones() const;
  /// With which the attacker catches a chain with two liberties.
  Bitboard starting_moves() const;

 private:
  struct Verdict {
    Bitboard prey;
    /// Reading looked at nothing but these cells, their neighbours, and the chains on either.
    Bitboard trail;
    Bitboard starting_moves;
    bool is_caught = false;
  };

  Verdict judge(Chains& chains, int stone) const;

  int points_;
  Color attacker_;
  std::vector<Verdict> verdicts_;
};

}  // namespace warpfuse::go
