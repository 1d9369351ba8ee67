// A board that knows each chain's stones and liberties, and can take moves back. It is too large to copy, so
// it is built from a Board where ladders are to be read or life is to be judged.
#pragma once

#include <array>
#include <cstdint>

#include "warpfuse/go/board.h"

namespace warpfuse::go {

struct Chain {
  Bitboard stones;
  Bitboard liberties;
  int16_t size = 0;
  int16_t liberty_count = 0;

  void gain_liberty(int cell) {
    liberty_count += static_cast<int>(!liberties.contains(cell));
    liberties.insert(cell);
  }
  void lose_liberty(int cell) {
    liberty_count -= static_cast<int>(liberties.contains(cell));
    liberties.erase(cell);
  }
};

class Chains {
 public:
  /// The colour of a cell next to the board.
  static constexpr auto kEdge = static_cast<Color>(3);
  /// That may have been played and not taken back.
  static constexpr int kMaxMoves = 3 * kMaxPoints / 2 + 4;

  /// Of different chains around a cell.
  class Ids {
   public:
    void insert(int16_t id) {
      for (const int16_t known : *this)
        if (known == id) return;
      ids_[count_++] = id;
    }
    const int16_t* begin() const { return ids_.data(); }
    const int16_t* end() const { return ids_.data() + count_; }

   private:
    std::array<int16_t, 4> ids_{};
    int count_ = 0;
  };

  /// What undo() needs to know.
  struct Change {
    int cell;
    int ko_cell;
    Ids friends;
    Ids enemies;
    /// The largest of the friends, which grew, as it was.
    Bitboard liberties;
    int16_t liberty_count;
  };

  explicit Chains(const Board& board) { reset(board); }
  Chains(const Chains&) = delete;
  Chains& operator=(const Chains&) = delete;

  void reset(const Board& board);

  /// Of a cell on the board or next to it.
  Color color(int cell) const { return colors_[kMargin + cell]; }
  bool has_stone(int cell) const { return color(cell) < Color::kNone; }
  /// Of a stone.
  const Chain& at(int cell) const { return slots_[ids_[kMargin + cell]].chain; }
  int liberties(int cell) const { return at(cell).liberty_count; }
  int empty_neighbours(int cell) const {
    int count = 0;
    for (const int step : kSteps) count += static_cast<int>(color(cell + step) == Color::kNone);
    return count;
  }

  int ko_cell() const { return ko_cell_; }
  void set_ko_cell(int cell) { ko_cell_ = cell; }

  /// Of an empty cell: whether it is neither the ko nor a suicide.
  bool is_legal(int cell, Color player) const;
  /// Takes no suicide.
  Change play(int cell, Color player);
  void undo(const Change& change);

  /// Visits each chain on the board with one of its stones. `visit` may play moves if it takes them back.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int id = 0, count = id_count_; id < count; ++id) {
      const int stone = first_stones_[id];
      if (color(stone) != Color::kNone && ids_[kMargin + stone] == id) visit(slots_[id].chain, stone);
    }
  }

 private:
  static constexpr int kMargin = kRowCells;
  static constexpr int kMaxIds = kMaxPoints + kMaxMoves;

  /// Left unset until a chain needs it: clearing all would take longer than reading most boards' ladders.
  union Slot {
    Slot() {}  // NOLINT(modernize-use-equals-default)
    Chain chain;
  };

  Chain& chain(int id) { return slots_[id].chain; }
  int16_t add_chain(int stone);
  void absorb(int16_t id, int16_t other);
  void label(const Bitboard& stones, int16_t id);
  void lift(const Chain& captive, Color captor);
  void put_back(int16_t id, Color captor);

  std::array<Color, kCells + 2 * kMargin> colors_;
  std::array<int16_t, kCells + 2 * kMargin> ids_;
  /// A chain that is captured or joins another keeps its slot, from which undo() brings it back.
  std::array<Slot, kMaxIds> slots_;
  std::array<int16_t, kMaxIds> first_stones_;
  int id_count_ = 0;
  int ko_cell_ = kNoCell;
};

}  // namespace warpfuse::go
