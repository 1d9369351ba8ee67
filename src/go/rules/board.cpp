#include "warpfuse/go/board.h"

#include <fmt/core.h>

#include "go/rules/hashing.h"

namespace warpfuse::go {
namespace {

constexpr auto kStoneHashes = [] {
  std::array<std::array<uint64_t, kCells>, 2> hashes{};
  for (int player = 0; player < 2; ++player)
    for (int cell = 0; cell < kCells; ++cell) hashes[player][cell] = scrambled(scrambled(2 * cell + player));
  return hashes;
}();

constexpr int index_of(Color color) { return static_cast<int>(color); }

}  // namespace

Board::Board(int width, int height, std::span<const Move> stones) : width_(width), height_(height) {
  if (width < kMinSide || width > kMaxSide || height < kMinSide || height > kMaxSide)
    throw ConfigError(fmt::format("a board cannot be {}x{}; its sides are from {} to {}", width, height,
                                  kMinSide, kMaxSide));
  for (int point = 0; point < points(); ++point) cells_[index_of(Color::kNone)].insert(cell_of(point));

  for (const auto& [player, point] : stones) {
    if (point < 0 || point >= points())
      throw ConfigError(fmt::format("point {} is not on a {}x{} board", point, width, height));
    if (player == Color::kNone)
      throw ConfigError(fmt::format("the stone at {} is neither black nor white", point_name(point, *this)));
    if (at(point) != Color::kNone)
      throw ConfigError(fmt::format("{} has two stones", point_name(point, *this)));
    add(cell_of(point), player);
  }
  for (const auto& [player, point] : stones)
    if (chain_if_smothered(cell_of(point), player).any())
      throw ConfigError(fmt::format("the chain at {} has no liberties", point_name(point, *this)));
}

Color Board::at(int point) const {
  const int cell = cell_of(point);
  if (cells(Color::kBlack).contains(cell)) return Color::kBlack;
  return cells(Color::kWhite).contains(cell) ? Color::kWhite : Color::kNone;
}

void Board::place(int cell, Color player) {
  const Color other = opponent(player);
  const bool is_enclosed = !touches(cell, Color::kNone) && !touches(cell, player);
  const int lost_before = stones_lost(other);
  int taken_cell = kNoCell;
  add(cell, player);
  for (const int step : kSteps) {
    if (!cells(other).contains(cell + step) || touches(cell + step, Color::kNone)) continue;
    if (const Bitboard taken = chain_if_smothered(cell + step, other); taken.any()) {
      remove(taken, other);
      taken_cell = cell + step;
    }
  }
  ko_cell_ = is_enclosed && stones_lost(other) == lost_before + 1 ? taken_cell : kNoCell;
  if (!touches(cell, Color::kNone)) remove(chain_if_smothered(cell, player), player);
}

void Board::add(int cell, Color player) {
  cells_[index_of(player)].insert(cell);
  cells_[index_of(Color::kNone)].erase(cell);
  hash_ ^= kStoneHashes[index_of(player)][cell];
}

bool Board::touches(int cell, Color color) const {
  bool is_touching = false;
  for (const int step : kSteps) is_touching |= cells(color).contains(cell + step);
  return is_touching;
}

/// Empty if the chain has a liberty, which is usually found long before the chain's end.
Bitboard Board::chain_if_smothered(int cell, Color owner) const {
  for (Bitboard chain = Bitboard::of(cell);;) {
    const Bitboard around = chain.neighbours();
    if (around.intersects(cells(Color::kNone))) return {};
    const Bitboard fresh = (around & cells(owner)) - chain;
    if (!fresh.any()) return chain;
    chain |= fresh;
  }
}

void Board::remove(const Bitboard& stones, Color owner) {
  cells_[index_of(owner)] -= stones;
  cells_[index_of(Color::kNone)] |= stones;
  stones.for_each([&](int cell) {
    hash_ ^= kStoneHashes[index_of(owner)][cell];
    ++stones_lost_[index_of(owner)];
  });
}

}  // namespace warpfuse::go
