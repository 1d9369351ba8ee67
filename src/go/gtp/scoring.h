// The count at the end of a game between people, who leave dead stones on the board.
#pragma once

#include <span>
#include <string>

#include "warpfuse/go/position.h"

namespace warpfuse::go::gtp {

/// In the cells of bitboard.h.
struct Judgement {
  Bitboard dead;
  /// Living chains with a liberty that neither player can fill.
  Bitboard seki;
  /// Each player's living stones and the points that only they surround.
  std::array<Bitboard, 2> areas;
  /// Points that neither surrounds, and that one could still fill.
  Bitboard dame;
  float white_minus_black = 0;
};

/// A chain is dead if its points are expected to end up the opponent's, unless the rules alone settle it.
/// `white_ownership` is by point, from -1 to 1.
Judgement judge(const Position& position, std::span<const float> white_ownership);

/// Whether the game is over under rules by which every stone that could be disputed has been played out.
bool is_scored_strictly(const Position& position);
/// The count that such rules prescribe.
Judgement judge_strictly(const Position& position);

/// The nearest score that the komi and the button allow.
float possible_score(const Position& position, double white_lead);
/// "B+3.5", "W+7.0" or "0".
std::string score_text(float white_minus_black);

}  // namespace warpfuse::go::gtp
