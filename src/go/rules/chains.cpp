#include "go/rules/chains.h"

#include <algorithm>
#include <new>

namespace warpfuse::go {

void Chains::reset(const Board& board) {
  colors_.fill(kEdge);
  for (int y = 0; y < board.height(); ++y)
    std::fill_n(&colors_[kMargin + y * kRowCells], board.width(), Color::kNone);
  id_count_ = 0;
  ko_cell_ = board.ko_cell();
  for (const Color player : kPlayers) {
    // Cells come in order, so a stone's friends so far are above it and to its left.
    board.cells(player).for_each([&](int cell) {
      const int index = kMargin + cell;
      const bool joins_above = colors_[index - kRowCells] == player,
                 joins_left = colors_[index - 1] == player;
      const int16_t id = joins_above  ? ids_[index - kRowCells]
                         : joins_left ? ids_[index - 1]
                                      : add_chain(cell);
      if (joins_above && joins_left && ids_[index - 1] != id) absorb(id, ids_[index - 1]);
      colors_[index] = player;
      ids_[index] = id;
      chain(id).stones.insert(cell);
      ++chain(id).size;
    });
  }
  for_each([&](const Chain&, int stone) {
    Chain& found = chain(ids_[kMargin + stone]);
    found.liberties = found.stones.neighbours() & board.cells(Color::kNone);
    found.liberty_count = found.liberties.count();
  });
}

bool Chains::is_legal(int cell, Color player) const {
  if (cell == ko_cell_) return false;
  if (empty_neighbours(cell) > 0) return true;
  return std::any_of(kSteps.begin(), kSteps.end(), [&](int step) {
    const Color owner = color(cell + step);
    return owner != kEdge && (owner == player) == (liberties(cell + step) > 1);
  });
}

Chains::Change Chains::play(int cell, Color player) {
  Change change;
  change.cell = cell;
  change.ko_cell = ko_cell_;
  for (const int step : kSteps) {
    if (color(cell + step) == player) change.friends.insert(ids_[kMargin + cell + step]);
    if (color(cell + step) == opponent(player)) change.enemies.insert(ids_[kMargin + cell + step]);
  }
  const bool is_alone = change.friends.begin() == change.friends.end();
  const int16_t id = is_alone
                         ? add_chain(cell)
                         : *std::max_element(change.friends.begin(), change.friends.end(),
                                             [&](int a, int b) { return chain(a).size < chain(b).size; });
  Chain& grown = chain(id);
  change.liberties = grown.liberties;
  change.liberty_count = grown.liberty_count;
  for (const int16_t other : change.friends) {
    if (other == id) continue;
    absorb(id, other);
    grown.liberties |= chain(other).liberties;
    grown.liberty_count = grown.liberties.count();
  }
  colors_[kMargin + cell] = player;
  ids_[kMargin + cell] = id;
  grown.stones.insert(cell);
  ++grown.size;
  if (!is_alone) grown.lose_liberty(cell);
  for (const int step : kSteps)
    if (color(cell + step) == Color::kNone) grown.gain_liberty(cell + step);

  ko_cell_ = kNoCell;
  int taken = 0, taken_cell = kNoCell;
  for (const int16_t other : change.enemies) {
    Chain& enemy = chain(other);
    enemy.lose_liberty(cell);
    if (enemy.liberty_count > 0) continue;
    lift(enemy, player);
    taken += enemy.size;
    taken_cell = first_stones_[other];
  }
  if (taken == 1 && is_alone && grown.liberty_count == 1) ko_cell_ = taken_cell;
  return change;
}

void Chains::undo(const Change& change) {
  const Color player = color(change.cell);
  const int16_t id = ids_[kMargin + change.cell];
  for (const int16_t other : change.enemies) {
    if (chain(other).liberty_count == 0) put_back(other, player);
    chain(other).gain_liberty(change.cell);
  }
  colors_[kMargin + change.cell] = Color::kNone;
  ko_cell_ = change.ko_cell;
  if (change.friends.begin() == change.friends.end()) {
    --id_count_;
    return;
  }
  Chain& grown = chain(id);
  for (const int16_t other : change.friends) {
    if (other == id) continue;
    grown.stones -= chain(other).stones;
    grown.size -= chain(other).size;
    label(chain(other).stones, other);
  }
  grown.stones.erase(change.cell);
  --grown.size;
  grown.liberties = change.liberties;
  grown.liberty_count = change.liberty_count;
}

int16_t Chains::add_chain(int stone) {
  new (&slots_[id_count_].chain) Chain;
  first_stones_[id_count_] = stone;
  return id_count_++;
}

void Chains::absorb(int16_t id, int16_t other) {
  chain(id).stones |= chain(other).stones;
  chain(id).size += chain(other).size;
  label(chain(other).stones, id);
}

void Chains::label(const Bitboard& stones, int16_t id) {
  stones.for_each([&](int cell) { ids_[kMargin + cell] = id; });
}

void Chains::lift(const Chain& captive, Color captor) {
  captive.stones.for_each([&](int cell) {
    colors_[kMargin + cell] = Color::kNone;
    for (const int step : kSteps)
      if (color(cell + step) == captor) chain(ids_[kMargin + cell + step]).gain_liberty(cell);
  });
}

void Chains::put_back(int16_t id, Color captor) {
  chain(id).stones.for_each([&](int cell) {
    colors_[kMargin + cell] = opponent(captor);
    ids_[kMargin + cell] = id;
    for (const int step : kSteps)
      if (color(cell + step) == captor) chain(ids_[kMargin + cell + step]).lose_liberty(cell);
  });
}

}  // namespace warpfuse::go
