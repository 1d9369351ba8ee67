#include "go/gtp/passing.h"

#include "go/config/reporting.h"
#include "go/gtp/scoring.h"
#include "go/gtp/sides.h"

namespace warpfuse::go::gtp {
namespace {

constexpr double kSettledOwnership = 0.8;
constexpr double kLeadNoisePoints = 1.5;
constexpr double kValueNoise = 0.2;

bool holds(Habit habit, bool is_suggested) {
  return habit == Habit::kAsRulesSuggest ? is_suggested : habit == Habit::kAlways;
}

/// An open ko is one such chain, and an opponent may well dispute its stone.
bool has_living_chain_in_atari(const Board& board, const Bitboard& dead) {
  const Bitboard open = board.cells(Color::kNone) | dead;
  bool is_found = false;
  for (const Color player : kPlayers) {
    (board.cells(player) - dead).for_each_connected_part([&](const Bitboard& chain) {
      is_found |= (chain.neighbours() & open).count() == 1;
    });
  }
  return is_found;
}

}  // namespace

bool cleans_up(const Parameters& parameters, const Position& position) {
  const Rules& rules = position.rules();
  const bool is_suggested = rules.scoring == Scoring::kArea && !rules.allows_friendly_pass &&
                            parameters.friendly_pass != Habit::kAlways;
  return position.is_last_phase() && !position.is_button_available() &&
         holds(parameters.cleanup_before_pass, is_suggested);
}

bool passes_when_settled(const Parameters& parameters, const Position& position) {
  const Rules& rules = position.rules();
  return parameters.cleanup_before_pass != Habit::kAlways &&
         holds(parameters.friendly_pass, rules.scoring == Scoring::kArea && rules.allows_friendly_pass);
}

bool is_settled(const Position& position, const SearchReport& report) {
  const Judgement judgement = judge(position, report.white_ownership);
  bool is_in_doubt = judgement.dame.any() || has_living_chain_in_atari(position.board(), judgement.dead);
  for (const Color player : kPlayers) {
    (judgement.areas[index_of(player)] - judgement.seki).for_each([&](int cell) {
      is_in_doubt |=
          sign_for(player) * report.white_ownership[position.board().point_of(cell)] < kSettledOwnership;
    });
  }
  const double sign = sign_for(position.to_move());
  const double counted = sign * judgement.white_minus_black;
  const bool gives_up_hope = counted <= 0 && sign * report.values.win_minus_loss > kValueNoise - 1;
  return !is_in_doubt && !gives_up_hope && counted > sign * report.values.lead - kLeadNoisePoints;
}

std::vector<PointSet> cleanup_candidates(const Position& position, const SearchReport& report) {
  const Board& board = position.board();
  const Judgement judgement = judge(position, report.white_ownership);
  const Bitboard dead = judgement.dead & board.cells(opponent(position.to_move()));
  const Bitboard liberties = dead.neighbours() & board.cells(Color::kNone);
  // A liberty may have to wait for a connection or an approach move.
  const Bitboard surroundings = dead.flooded(dead | board.cells(Color::kNone)) - dead - liberties;
  std::vector<PointSet> candidates;
  for (const Bitboard& cells : {liberties, surroundings & judgement.areas[index_of(position.to_move())]}) {
    PointSet points;
    cells.for_each([&](int cell) { points[board.point_of(cell)] = position.is_legal(board.point_of(cell)); });
    if (points.any()) candidates.push_back(points);
  }
  return candidates;
}

bool is_harmless(const Position& position, const MoveReport& cleanup, const SearchValues& before) {
  const Color player = position.to_move();
  Position after = position;
  after.play(cleanup.point);
  if (position.pass_alive()[cleanup.point] == player && after.pass_alive()[cleanup.point] == player)
    return true;
  const double sign = sign_for(player);
  return sign * (before.lead - cleanup.values.lead) < kLeadNoisePoints &&
         sign * (before.win_minus_loss - cleanup.values.win_minus_loss) < kValueNoise;
}

}  // namespace warpfuse::go::gtp
