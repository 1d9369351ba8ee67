// The game that the controller has described: where it began, and the moves since.
#pragma once

#include <vector>

#include "warpfuse/go/position.h"

namespace warpfuse::go::gtp {

/// Undoing a move or changing the rules replays all of them.
inline constexpr int kMaxGameMoves = 10'000;

/// Whatever throws leaves it as it was.
class GameRecord {
 public:
  GameRecord(const Position& start, Cleanup cleanup) : start_(start), position_(start), cleanup_(cleanup) {}

  const Position& start() const { return start_; }
  const std::vector<Move>& moves() const { return moves_; }
  const Position& position() const { return position_; }
  const Board& board() const { return position_.board(); }
  const Rules& rules() const { return position_.rules(); }
  /// Whoever's turn it is.
  Position position_for(Color player) const;

  /// How many moves at the end are passes.
  int final_passes() const;
  /// How many of this player's last moves are.
  int final_passes_by(Color player) const;

  /// Takes a move out of turn, or against the ko or suicide rule, since the controller is the referee. Throws
  /// Error with the words "illegal move" if the stone cannot be placed.
  void play(Move move);
  /// Throws Error with the words "cannot undo" if there are not so many.
  void undo(int count = 1);
  /// As if they had held from the start.
  void set_rules(const Rules& rules);
  /// A new game under the same conventions.
  GameRecord restarted(const Board& board, const Rules& rules, Color to_move) const;

 private:
  void replay(const Position& start, size_t count);

  Position start_;
  std::vector<Move> moves_;
  Position position_;
  Cleanup cleanup_;
};

}  // namespace warpfuse::go::gtp
