// Sets of intersections, as the rules compute with them.
//
// A *cell* is y * kRowCells + x whatever the board's size, so that neighbours lie at fixed distances. The
// last column is on no board, which keeps a shift from carrying one row into the next.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "warpfuse/go/records.h"

namespace warpfuse::go {

inline constexpr int kRowCells = kMaxSide + 1;
inline constexpr int kCells = kMaxSide * kRowCells;
/// Next to no cell of any board.
inline constexpr int kNoCell = -2 * kRowCells;
/// From a cell to its neighbours.
inline constexpr std::array<int, 4> kSteps = {-kRowCells, -1, 1, kRowCells};

class Bitboard {
 public:
  static Bitboard of(int cell) {
    Bitboard set;
    set.insert(cell);
    return set;
  }

  /// Takes any number, so that a neighbour needs no test for the edge.
  bool contains(int cell) const {
    return static_cast<unsigned>(cell) < kCells && (words_[cell >> 6] & bit(cell)) != 0;
  }
  void insert(int cell) { words_[cell >> 6] |= bit(cell); }
  void erase(int cell) { words_[cell >> 6] &= ~bit(cell); }

  bool any() const {
    uint64_t bits = 0;
    for (const uint64_t word : words_) bits |= word;
    return bits != 0;
  }
  bool intersects(const Bitboard& other) const { return (*this & other).any(); }

  /// Without -mpopcnt, std::popcount is a library call for each word.
  int count() const {
    uint64_t bytes = 0;
    for (uint64_t word : words_) {
      word -= word >> 1 & 0x5555555555555555;
      word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
      bytes += (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    }
    const uint64_t pairs = (bytes + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    return static_cast<int>(pairs * 0x0001000100010001 >> 48);
  }

  /// The lowest cell of a set that has one.
  int first() const {
    const int word = std::countr_zero(occupied_words());
    return 64 * word + std::countr_zero(words_[word]);
  }
  /// The highest.
  int last() const {
    const int word = 31 - std::countl_zero(occupied_words());
    return 64 * word + 63 - std::countl_zero(words_[word]);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int i = 0; i < kWords; ++i)
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) visit(64 * i + std::countr_zero(word));
  }

  /// The cells next to any of these. Some may lie off the board.
  Bitboard neighbours() const {
    Bitboard set;
    for (int i = 0; i < kWords; ++i) {
      const uint64_t word = words_[i];
      const uint64_t before = i > 0 ? words_[i - 1] : 0, after = i + 1 < kWords ? words_[i + 1] : 0;
      set.words_[i] = word << 1 | before >> 63 | word >> 1 | after << 63 | word << kRowCells |
                      before >> (64 - kRowCells) | word >> kRowCells | after << (64 - kRowCells);
    }
    return set;
  }

  /// The connected parts of `area` that hold any of these cells.
  Bitboard flooded(const Bitboard& area) const {
    for (Bitboard reached = *this & area;;) {
      const Bitboard fresh = (reached.neighbours() & area) - reached;
      if (!fresh.any()) return reached;
      reached |= fresh;
    }
  }

  template <class Visit>
  void for_each_connected_part(Visit visit) const {
    for (Bitboard rest = *this; rest.any();) {
      const Bitboard part = of(rest.first()).flooded(rest);
      visit(part);
      rest -= part;
    }
  }

  Bitboard& operator|=(const Bitboard& other) {
    for (int i = 0; i < kWords; ++i) words_[i] |= other.words_[i];
    return *this;
  }
  Bitboard& operator&=(const Bitboard& other) {
    for (int i = 0; i < kWords; ++i) words_[i] &= other.words_[i];
    return *this;
  }
  Bitboard& operator-=(const Bitboard& other) {
    for (int i = 0; i < kWords; ++i) words_[i] &= ~other.words_[i];
    return *this;
  }
  friend Bitboard operator|(Bitboard a, const Bitboard& b) { return a |= b; }
  friend Bitboard operator&(Bitboard a, const Bitboard& b) { return a &= b; }
  friend Bitboard operator-(Bitboard a, const Bitboard& b) { return a -= b; }
  bool operator==(const Bitboard&) const = default;

 private:
  static constexpr int kWords = (kCells + 63) / 64;

  static uint64_t bit(int cell) { return uint64_t{1} << (cell & 63); }

  uint32_t occupied_words() const {
    uint32_t mask = 0;
    for (int i = 0; i < kWords; ++i) mask |= static_cast<uint32_t>(words_[i] != 0) << i;
    return mask;
  }

  std::array<uint64_t, kWords> words_{};
};

}  // namespace warpfuse::go
