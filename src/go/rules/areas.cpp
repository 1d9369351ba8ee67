#include "go/rules/areas.h"

namespace warpfuse::go {
namespace {

constexpr int kTaxPerGroup = 2;

/// A player's *regions* are the connected parts of this.
Bitboard all_but(const Board& board, Color player) {
  return board.cells(Color::kNone) | board.cells(opponent(player));
}

/// Benson's algorithm. A region is an eye of a chain if the opponent cannot play in it without taking one of
/// that chain's liberties; with suicide, that goes for the cells under the opponent's stones too. A chain
/// lives if it has two eyes that only living chains border.
Bitboard pass_alive_stones(const Board& board, const Chains& chains, Color player, bool assumes_suicide) {
  const Bitboard outside = all_but(board, player);
  const Bitboard& playable = assumes_suicide ? outside : board.cells(Color::kNone);
  // Most of a board goes in one flood, for holding a cell that is next to no chain at all.
  Bitboard small = outside - (playable - board.cells(player).neighbours()).flooded(outside);

  while (small.any()) {
    Bitboard has_eye, alive;
    small.for_each_connected_part([&](const Bitboard& region) {
      const Bitboard needed = region & playable;
      const int cell = needed.first();
      Bitboard served;
      for (const int step : kSteps) {
        if (chains.color(cell + step) != player) continue;
        const Bitboard& stones = chains.at(cell + step).stones;
        if (!(needed - stones.neighbours()).any()) served |= stones;
      }
      alive |= has_eye & served;
      has_eye |= served;
    });
    if (!alive.any()) break;
    const Bitboard unsound = (board.cells(player) - alive).neighbours().flooded(small);
    if (!unsound.any()) return alive;
    small -= unsound;
  }
  return {};
}

Bitboard pass_alive_area(const Board& board, const Chains& chains, Color player, bool assumes_suicide) {
  Bitboard area = pass_alive_stones(board, chains, player, assumes_suicide);
  if (!area.any()) return area;
  const Bitboard outside = all_but(board, player), beside_stones = board.cells(player).neighbours();
  const Bitboard enclosed = outside - (board.cells(player) - area).neighbours().flooded(outside);
  enclosed.for_each_connected_part([&](const Bitboard& region) {
    // The opponent's eyes would have to lie away from the player's stones.
    if ((region - beside_stones).count() < 2) area |= region;
  });
  return area;
}

/// Tromp-Taylor's areas, except that stones in the opponent's pass-alive territory are dead.
Areas plain_areas(const Board& board, const Chains& chains, bool assumes_suicide) {
  const Areas safe = pass_alive_areas(board, chains, assumes_suicide);
  const Bitboard& empty = board.cells(Color::kNone);
  Areas reached, areas;
  for (const Color player : kPlayers) reached[player] = board.cells(player).neighbours().flooded(empty);
  for (const Color player : kPlayers) {
    const Bitboard surrounded = reached[player] - reached[opponent(player)];
    areas[player] = safe[player] | ((board.cells(player) | surrounded) - safe[opponent(player)]);
  }
  return areas;
}

/// The parts of a player's area that are not in seki: they touch no neutral point and have no chain in atari.
Bitboard independent_area(const Board& board, const Chains& chains, const Areas& areas, Color player) {
  Bitboard signs = (board.cells(Color::kNone) - areas[Color::kBlack] - areas[Color::kWhite]).neighbours();
  chains.for_each([&](const Chain& chain, int stone) {
    if (chain.liberty_count == 1 && chains.color(stone) == player) signs |= chain.stones;
  });
  return areas[player] - signs.flooded(areas[player]);
}

}  // namespace

Areas pass_alive_areas(const Board& board, const Chains& chains, bool assumes_suicide) {
  Areas areas;
  for (const Color player : kPlayers) areas[player] = pass_alive_area(board, chains, player, assumes_suicide);
  return areas;
}

BoardCount count_board(const Position& position, const Chains& chains, bool assumes_suicide) {
  const Board& board = position.board();
  const Rules& rules = position.rules();
  const Areas plain = plain_areas(board, chains, assumes_suicide);
  Areas areas = plain;
  int white_minus_black_groups = 0;
  if (rules.scoring == Scoring::kTerritory || rules.tax != Tax::kNone) {
    for (const Color player : kPlayers) {
      areas[player] = independent_area(board, chains, plain, player);
      if (rules.tax == Tax::kAll) {
        areas[player].for_each_connected_part(
            [&](const Bitboard&) { white_minus_black_groups += player == Color::kWhite ? 1 : -1; });
      }
      if (rules.tax == Tax::kNone) areas[player] |= plain[player] - board.cells(player);
      if (rules.scoring == Scoring::kArea) areas[player] |= plain[player] & board.cells(player);
    }
  }
  if (rules.scoring == Scoring::kTerritory) {
    // Any other stone earns back the point that playing it cost. Those of the second cleanup cost nothing.
    for (const Color player : kPlayers) {
      Bitboard stones = board.cells(player) - areas[opponent(player)];
      if (position.phase() == Phase::kSecondCleanup) stones &= position.stones_at_second_cleanup(player);
      areas[player] |= stones;
    }
  }
  return {areas, areas[Color::kWhite].count() - areas[Color::kBlack].count() -
                     kTaxPerGroup * white_minus_black_groups};
}

}  // namespace warpfuse::go
