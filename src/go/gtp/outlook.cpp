#include "go/gtp/outlook.h"

#include <algorithm>

#include "go/config/reporting.h"

namespace warpfuse::go::gtp {
namespace {

constexpr int kTurnsToBeSureOfWinning = 3;
constexpr double kPointsPerHandicapStone = 14;
/// In moves for each point of the board.
constexpr double kCatchUpMoves = 0.6;

/// The deficit that is only to be expected of White in a handicap game, who has most of the game to make up
/// for the stones.
double excusable_deficit(const Position& position) {
  if (position.to_move() == Color::kBlack) return 0;
  const double remaining = 1 - position.turn() / (kCatchUpMoves * position.board().points());
  return kPointsPerHandicapStone * position.handicap() * std::max(remaining, 0.0);
}

}  // namespace

void Outlook::rewind_to(int turn) {
  std::erase_if(estimates_, [&](const Estimate& estimate) { return estimate.turn >= turn; });
}

void Outlook::add(const Position& position, const SearchValues& values) {
  const double sign = sign_for(position.to_move());
  estimates_.push_back(
      {position.turn(), position.to_move(), sign * values.win_minus_loss, sign * values.lead});
}

std::vector<Outlook::Estimate> Outlook::latest(Color player, int count) const {
  std::vector<Estimate> found;
  for (size_t i = estimates_.size(); i-- > 0;) {
    if (estimates_[i].player == player) found.push_back(estimates_[i]);
    if (std::ssize(found) == count) return found;
  }
  return {};
}

bool Outlook::should_resign(const Position& position, const ResignationSettings& settings) const {
  const std::vector<Estimate> recent = latest(position.to_move(), settings.turns);
  if (!settings.is_allowed || recent.empty()) return false;
  if (position.turn() < settings.least_moves_per_point * position.board().points()) return false;
  if (-recent.front().lead <= std::max(settings.least_deficit_points, excusable_deficit(position)))
    return false;
  return std::ranges::all_of(recent,
                             [&](const Estimate& turn) { return turn.win_minus_loss < settings.threshold; });
}

double Outlook::search_factor(const GameRecord& game, Color player, const SearchFactors& factors) const {
  const int passes = game.final_passes_by(opponent(player));
  const double for_passes = passes >= 2 ? factors.after_two_passes : passes == 1 ? factors.after_one_pass : 1;
  const std::vector<Estimate> recent = latest(player, kTurnsToBeSureOfWinning);
  if (recent.empty() || factors.winning_threshold == 1) return for_passes;
  const double least = std::ranges::min(recent, {}, &Estimate::win_minus_loss).win_minus_loss;
  const double sureness =
      std::clamp((least - factors.winning_threshold) / (1 - factors.winning_threshold), 0.0, 1.0);
  return for_passes * (1 + sureness * (factors.when_winning - 1));
}

}  // namespace warpfuse::go::gtp
