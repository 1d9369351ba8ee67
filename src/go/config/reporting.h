// How both protocols present a search's report.
#pragma once

#include <span>

#include "warpfuse/go/search.h"

namespace warpfuse::go {

/// Turns a value from White's side into one from this player's, and back.
constexpr double sign_for(Color player) { return player == Color::kWhite ? 1 : -1; }

/// The side from which values are shown.
class Viewpoint {
 public:
  /// A `perspective` of Color::kNone is the player to move.
  Viewpoint(Color perspective, Color to_move)
      : sign_(sign_for(perspective == Color::kNone ? to_move : perspective)),
        caution_(sign_ * sign_for(to_move)) {}

  double sign() const { return sign_; }
  double winrate(const SearchValues& values) const { return (1 + sign_ * values.win_minus_loss) / 2; }
  double winrate_bound(const MoveReport& move) const {
    return winrate(move.values) - caution_ * move.winrate_radius;
  }
  double utility_bound(const MoveReport& move) const {
    return sign_ * move.values.utility - caution_ * move.utility_radius;
  }

 private:
  double sign_;
  /// A bound errs against the player to move, whoever the values are for.
  double caution_;
};

/// People know nothing of cleanup phases, so where these are postponed a variation stops as one begins.
std::span<const VariationStep> shown_steps(const Position& root, Cleanup cleanup,
                                           std::span<const VariationStep> steps);

}  // namespace warpfuse::go
