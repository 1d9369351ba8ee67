// Stones and captures. Whose turn it is and what the rules forbid are a Position's business.
//
// A *point* is y * width + x, counted from the top left as in records.h.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "warpfuse/base/error.h"
#include "warpfuse/go/bitboard.h"

namespace warpfuse::go {

enum class Color : uint8_t { kBlack, kWhite, kNone };

inline constexpr std::array<Color, 2> kPlayers = {Color::kBlack, Color::kWhite};

constexpr Color opponent(Color player) { return player == Color::kBlack ? Color::kWhite : Color::kBlack; }

/// In the place of a point.
inline constexpr int kPass = -1;

struct Move {
  Color player = Color::kBlack;
  int point = kPass;

  bool operator==(const Move&) const = default;
};

class Board {
 public:
  /// Throws ConfigError for a side outside kMinSide to kMaxSide, and for a stone that is off the board, on
  /// another, or in a chain without liberties.
  Board(int width, int height, std::span<const Move> stones = {});

  int width() const { return width_; }
  int height() const { return height_; }
  int points() const { return width_ * height_; }
  Color at(int point) const;
  /// By capture or suicide.
  int stones_lost(Color player) const { return stones_lost_[static_cast<int>(player)]; }
  /// Zobrist's, of the stones alone.
  uint64_t hash() const { return hash_; }

  // The rest deals in the cells of bitboard.h.

  int cell_of(int point) const { return point + point / width_ * (kRowCells - width_); }
  int point_of(int cell) const { return cell - cell / kRowCells * (kRowCells - width_); }
  /// Color::kNone gives the empty ones.
  const Bitboard& cells(Color color) const { return cells_[static_cast<int>(color)]; }
  /// Where the last stone took a ko, or kNoCell.
  int ko_cell() const { return ko_cell_; }
  void clear_ko() { ko_cell_ = kNoCell; }
  /// On an empty cell. Removes the opponent's chains that have no liberty left, then the player's own.
  void place(int cell, Color player);

 private:
  void add(int cell, Color player);
  bool touches(int cell, Color color) const;
  Bitboard chain_if_smothered(int cell, Color owner) const;
  void remove(const Bitboard& stones, Color owner);

  std::array<Bitboard, 3> cells_;
  uint64_t hash_ = 0;
  std::array<int32_t, 2> stones_lost_{};
  int16_t width_;
  int16_t height_;
  int16_t ko_cell_ = kNoCell;
};

/// "Q16" or "pass" in any letter case, or "(x,y)" from the top left. Nothing if it is not on this board.
std::optional<int> parse_point(std::string_view text, const Board& board);
/// "Q16" or "pass".
std::string point_name(int point, const Board& board);
/// "B", "W", "black" or "white" in any letter case.
std::optional<Color> parse_player(std::string_view text);
/// A line for each row from the top: X for Black, O for White and a dot for an empty point.
std::string to_string(const Board& board);

}  // namespace warpfuse::go
