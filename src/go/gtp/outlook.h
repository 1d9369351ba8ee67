// How the game has looked from the engine's recent moves, and what follows from that.
#pragma once

#include <vector>

#include "go/gtp/game_record.h"
#include "go/gtp/settings.h"

namespace warpfuse::go::gtp {

class Outlook {
 public:
  /// Forgets those of this turn and later, which have been taken back.
  void rewind_to(int turn);
  void add(const Position& position, const SearchValues& values);

  /// For the player to move, whose search has been added.
  bool should_resign(const Position& position, const ResignationSettings& settings) const;
  /// The share of the usual effort that this player's next move deserves.
  double search_factor(const GameRecord& game, Color player, const SearchFactors& factors) const;

 private:
  /// From the side of `player`.
  struct Estimate {
    int turn;
    Color player;
    double win_minus_loss;
    double lead;
  };

  /// The latest first. None unless there are so many.
  std::vector<Estimate> latest(Color player, int count) const;

  std::vector<Estimate> estimates_;
};

}  // namespace warpfuse::go::gtp
