#include "go/gtp/scoring.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "go/config/reporting.h"
#include "go/gtp/sides.h"

namespace warpfuse::go::gtp {
namespace {

/// A chain that is in doubt lives: -0.3 is a chance of 35% that its owner keeps its points.
constexpr double kDeadBelowOwnership = -0.3;
constexpr int kTaxPerGroup = 2;
constexpr float kButtonPoints = 0.5;

Bitboard dead_stones(const Position& position, std::span<const float> white_ownership) {
  const Board& board = position.board();
  const Owners certain = position.pass_alive();
  Bitboard dead;
  for (const Color player : kPlayers) {
    board.cells(player).for_each_connected_part([&](const Bitboard& chain) {
      double sum = 0;
      chain.for_each([&](int cell) { sum += sign_for(player) * white_ownership[board.point_of(cell)]; });
      const Color owner = certain[board.point_of(chain.first())];
      if (owner == Color::kNone ? sum < kDeadBelowOwnership * chain.count() : owner != player) dead |= chain;
    });
  }
  return dead;
}

/// Empty points that touch both players' stones, and on which either would put itself in atari.
Bitboard unfillable_points(const std::array<Bitboard, 2>& stones, const Bitboard& empty) {
  Bitboard unfillable;
  (empty & stones[0].neighbours() & stones[1].neighbours()).for_each([&](int cell) {
    const Bitboard stone = Bitboard::of(cell);
    const auto is_self_atari = [&](const Bitboard& own) {
      return (stone.flooded(own | stone).neighbours() & (empty - stone)).count() <= 1;
    };
    if (is_self_atari(stones[0]) && is_self_atari(stones[1])) unfillable.insert(cell);
  });
  return unfillable;
}

/// The points of `area`, less the tax on its groups.
int taxed_points(const Bitboard& area, const Bitboard& stones, const Bitboard& seki, Tax tax) {
  int points = area.count();
  if (tax == Tax::kNone) return points;
  area.for_each_connected_part([&](const Bitboard& group) {
    const int surrounded = (group - stones).count();
    if (group.intersects(seki)) {
      points -= surrounded;
    } else if (tax == Tax::kAll) {
      points -= std::min(surrounded, kTaxPerGroup);
    }
  });
  return points;
}

/// A button that is left goes to the player to move.
float white_bonus_with_button(const Position& position) {
  const double button = position.is_button_available() ? sign_for(position.to_move()) * kButtonPoints : 0;
  return position.white_bonus() + static_cast<float>(button);
}

}  // namespace

Judgement judge(const Position& position, std::span<const float> white_ownership) {
  const Board& board = position.board();
  Judgement judgement{.dead = dead_stones(position, white_ownership)};
  const std::array<Bitboard, 2> stones = {board.cells(Color::kBlack) - judgement.dead,
                                          board.cells(Color::kWhite) - judgement.dead};
  const Bitboard empty = board.cells(Color::kNone) | judgement.dead;
  const std::array<Bitboard, 2> reached = {stones[0].neighbours().flooded(empty),
                                           stones[1].neighbours().flooded(empty)};
  const Bitboard unfillable = unfillable_points(stones, empty);
  judgement.dame = empty - unfillable;
  // Under territory scoring the bonus takes back a point for each stone played, so areas serve for both.
  judgement.white_minus_black = white_bonus_with_button(position);
  for (const Color player : kPlayers) {
    const size_t own = index_of(player), other = index_of(opponent(player));
    const Bitboard area = stones[own] | (reached[own] - reached[other]);
    judgement.areas[own] = area;
    judgement.dame -= area;
    judgement.seki |= unfillable.neighbours().flooded(stones[own]);
    judgement.white_minus_black +=
        sign_for(player) * taxed_points(area, stones[own], judgement.seki, position.rules().tax);
  }
  return judgement;
}

bool is_scored_strictly(const Position& position) {
  const Rules& rules = position.rules();
  return position.status() == Status::kScored &&
         (rules.scoring == Scoring::kTerritory || !rules.allows_friendly_pass);
}

Judgement judge_strictly(const Position& position) {
  Judgement judgement = judge(position, std::array<float, kMaxPoints>{});
  judgement.white_minus_black = position.white_minus_black();
  return judgement;
}

float possible_score(const Position& position, double white_lead) {
  const float bonus = white_bonus_with_button(position);
  return static_cast<float>(std::round(white_lead - bonus)) + bonus;
}

std::string score_text(float white_minus_black) {
  if (white_minus_black == 0) return "0";
  return fmt::format("{}+{:.1f}", white_minus_black > 0 ? 'W' : 'B', std::fabs(white_minus_black));
}

}  // namespace warpfuse::go::gtp
