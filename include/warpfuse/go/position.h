// A game in progress: the board, the rules, and as much of the past as the rules and a network need.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "warpfuse/go/board.h"
#include "warpfuse/go/hash_log.h"
#include "warpfuse/go/rules.h"

namespace warpfuse::go {

/// Only territory scoring has the cleanup phases.
enum class Phase : uint8_t { kMain, kFirstCleanup, kSecondCleanup };

enum class Status : uint8_t {
  kPlaying,
  /// Passes have ended a phase, and Cleanup::kPostponed kept the next from starting.
  kPastPhaseEnd,
  kScored,
  /// A long cycle.
  kNoResult,
};

/// Whether passes that end a phase start the next. People resume play after passing and know nothing of
/// cleanup, so a front end postpones it for the moves that it is given (KataGo's preventCleanupPhase).
enum class Cleanup : uint8_t { kPlayed, kPostponed };

/// What an engine's settings decide, and not the rules.
struct Conventions {
  /// Black's moves before White's first stone are handicap stones
  /// (assumeMultipleStartingBlackMovesAreHandicap).
  bool opening_moves_are_handicap = true;
  /// Scores judge pass-alive groups as if suicide were legal (preferPassAliveUnderSuicideRules).
  bool pass_alive_assumes_suicide = false;
};

struct Key {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Key&) const = default;
};

using PointSet = std::bitset<kMaxPoints>;
/// By point. Entries past the board's last point are Color::kNone.
using Owners = std::array<Color, kMaxPoints>;

/// A value of about a kilobyte, which copying never allocates for. Copies are independent, and threads may
/// share a const one.
class Position {
 public:
  static constexpr int kRecentMoves = 5;
  static constexpr int kEarlierBoards = 2;

  /// Two or more stones on a board with no white one are a handicap. Throws ConfigError for a bad komi.
  Position(const Board& board, const Rules& rules, Color to_move = Color::kBlack,
           Conventions conventions = {});

  const Board& board() const { return board_; }
  int width() const { return board_.width(); }
  int height() const { return board_.height(); }
  const Rules& rules() const { return rules_; }
  const Conventions& conventions() const { return conventions_; }
  Color to_move() const { return to_move_; }
  Phase phase() const { return phase_; }
  Status status() const { return status_; }
  bool is_over() const { return status_ == Status::kScored || status_ == Status::kNoResult; }
  /// Whether the end of this phase is the end of the game.
  bool is_last_phase() const { return rules_.scoring == Scoring::kArea || phase_ == Phase::kSecondCleanup; }
  /// Moves played, passes included.
  int turn() const { return turn_; }
  int handicap() const { return handicap_; }
  bool is_button_available() const { return is_button_available_; }

  /// Of a point or kPass, for the player to move. The end of the game forbids nothing.
  bool is_legal(int point) const;
  PointSet legal_points() const;
  /// In cleanup, a move at a blocked ko, or on its stone, only lifts the block.
  bool is_pass_for_ko(int point) const;
  /// Whether play() takes it: game records hold moves that break the ko or suicide rule.
  bool is_playable(int point) const;

  /// Throws Error, and changes nothing, unless is_playable(point). A game that was over goes on.
  void play(int point, Cleanup cleanup = Cleanup::kPlayed);
  /// Giving the turn to the other player starts afresh from this board and phase, with no history.
  void set_to_move(Color player);
  void set_komi(float komi) { rules_.komi = checked_komi(komi); }

  bool pass_would_end_phase() const;
  bool pass_would_end_game() const;
  /// Whether a pass would be the second in a row under rules that let dead stones stay. Search plays on
  /// after it, since the strict score would count them as alive.
  bool pass_would_be_friendly() const;

  /// All that White gets besides the board: komi, the handicap bonus, a taken button and, under territory
  /// scoring, a point for each stone that Black has played beyond White's.
  float white_bonus() const;
  /// The strict score if the game ended here, in which no stone is dead unless it is in pass-alive territory.
  float white_minus_black() const;
  /// Whom each point counts for in that score.
  Owners owners() const;
  /// Stones that live though their owner always passes, and the territory in which nothing else can live.
  Owners pass_alive() const;
  bool pass_alive_assumes_suicide() const {
    return rules_.allows_suicide || conventions_.pass_alive_assumes_suicide;
  }

  /// Equal for positions with the same stones, turn, rules, bonus, ko bans and consequences of a pass,
  /// whatever moves led to them.
  Key key() const;

  // What a network sees of the past.

  /// How many of the last moves belong to this phase, up to kRecentMoves.
  int recent_moves() const { return recent_moves_; }
  /// The point or kPass played `age` moves ago, from 1 to recent_moves().
  int recent_point(int age) const { return recent_points_[age - 1]; }
  /// From 0 to kEarlierBoards, and no more than recent_moves().
  const Board& board_before(int age) const { return age == 0 ? board_ : earlier_boards_[age - 1]; }
  /// Empty cells that only a ko rule forbids.
  Bitboard ko_bans() const;
  /// Stones that took a ko in cleanup, and cannot be taken back before a pass for ko.
  const Bitboard& recapture_blocks() const { return recapture_blocks_; }
  /// Empty before that phase.
  const Bitboard& stones_at_second_cleanup(Color player) const {
    return stones_at_second_cleanup_[static_cast<int>(player)];
  }

 private:
  bool has_superko() const { return phase_ == Phase::kMain && rules_.ko != KoRule::kSimple; }
  bool passes_lift_bans() const { return !has_superko(); }
  bool is_suicide_refused(int cell, bool allows_suicide) const;
  bool is_ko_banned(int cell) const;
  int block_lifted_by(int cell) const;
  bool has_passed_here() const;
  uint64_t situation(const Board& board, Color to_move) const;
  uint64_t ko_capture(int cell) const;

  bool pass();
  void place(int cell);
  void place_in_cleanup(int cell);
  void remember(int point);
  void end_phase(Cleanup cleanup);
  void begin(Phase phase);

  Board board_;
  std::array<Board, kEarlierBoards> earlier_boards_;
  Bitboard ever_occupied_;
  Bitboard recapture_blocks_;
  std::array<Bitboard, 2> stones_at_second_cleanup_;
  /// Those that count for superko or for a long cycle.
  HashLog situations_;
  /// The situations of this phase in which a player passed or, in cleanup, took a ko.
  HashLog passes_and_ko_captures_;
  Rules rules_;
  /// For the button, and for stones played under territory scoring.
  float earned_by_white_ = 0;
  int32_t turn_ = 0;
  int32_t passes_in_a_row_ = 0;
  std::array<int16_t, kRecentMoves> recent_points_{};
  int32_t handicap_ = 0;
  /// Black's stones for as long as they may still become a handicap, and otherwise -1.
  int32_t opening_stones_ = -1;
  uint8_t recent_moves_ = 0;
  Conventions conventions_;
  Color to_move_;
  Phase phase_ = Phase::kMain;
  Status status_ = Status::kPlaying;
  bool is_button_available_;
};

}  // namespace warpfuse::go
