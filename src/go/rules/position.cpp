#include "warpfuse/go/position.h"

#include <fmt/core.h>

#include <algorithm>

#include "go/rules/areas.h"
#include "go/rules/hashing.h"

namespace warpfuse::go {
namespace {

constexpr float kButtonPoints = 0.5;
constexpr int kOccurrencesForNoResult = 3;

constexpr float sign_for_white(Color player) { return player == Color::kWhite ? 1 : -1; }

/// A single stone is an ordinary first move.
constexpr int handicap_of(int opening_stones) { return opening_stones >= 2 ? opening_stones : 0; }

int stones_played(const Board& board, Color player) {
  return board.cells(player).count() + board.stones_lost(player);
}

Board after(Board board, int cell, Color player) {
  board.place(cell, player);
  return board;
}

/// Only here can a move be a suicide or take a ko.
Bitboard enclosed_cells(const Board& board) {
  return board.cells(Color::kNone) - board.cells(Color::kNone).neighbours();
}

bool has_empty_neighbour(const Board& board, int cell) {
  return std::any_of(kSteps.begin(), kSteps.end(),
                     [&](int step) { return board.cells(Color::kNone).contains(cell + step); });
}

bool is_lone_stone_in_atari(const Board& board, int cell, Color owner) {
  const Bitboard around = Bitboard::of(cell).neighbours();
  return board.cells(owner).contains(cell) && !around.intersects(board.cells(owner)) &&
         (around & board.cells(Color::kNone)).count() == 1;
}

Owners by_point(const Areas& areas, const Board& board) {
  Owners owners;
  owners.fill(Color::kNone);
  for (const Color player : kPlayers)
    areas[player].for_each([&](int cell) { owners[board.point_of(cell)] = player; });
  return owners;
}

}  // namespace

Position::Position(const Board& board, const Rules& rules, Color to_move, Conventions conventions)
    : board_(board),
      earlier_boards_{board, board},
      ever_occupied_(board.cells(Color::kBlack) | board.cells(Color::kWhite)),
      rules_(rules),
      conventions_(conventions),
      to_move_(to_move),
      is_button_available_(rules.has_button) {
  if (to_move == Color::kNone) throw ConfigError("the player to move must be Black or White");
  set_komi(rules.komi);
  board_.clear_ko();
  if (!board.cells(Color::kWhite).any()) {
    const int stones = board.cells(Color::kBlack).count();
    handicap_ = handicap_of(stones);
    if (conventions.opening_moves_are_handicap) opening_stones_ = stones;
  }
  if (rules.scoring == Scoring::kTerritory)
    earned_by_white_ = stones_played(board, Color::kBlack) - stones_played(board, Color::kWhite);
  begin(Phase::kMain);
}

void Position::set_to_move(Color player) {
  if (player == to_move_) return;
  Position fresh(board_, rules_, player, conventions_);
  fresh.turn_ = turn_;
  fresh.begin(phase_);
  *this = std::move(fresh);
}

bool Position::is_legal(int point) const {
  if (point == kPass) return true;
  if (point < 0 || point >= board_.points()) return false;
  if (is_pass_for_ko(point)) return true;
  const int cell = board_.cell_of(point);
  return board_.cells(Color::kNone).contains(cell) && !is_suicide_refused(cell, rules_.allows_suicide) &&
         !is_ko_banned(cell);
}

PointSet Position::legal_points() const {
  Bitboard legal = board_.cells(Color::kNone) - ko_bans();
  enclosed_cells(board_).for_each([&](int cell) {
    if (is_suicide_refused(cell, rules_.allows_suicide)) legal.erase(cell);
  });
  if (recapture_blocks_.any()) {
    (recapture_blocks_ | enclosed_cells(board_)).for_each([&](int cell) {
      if (block_lifted_by(cell) != kNoCell) legal.insert(cell);
    });
  }
  PointSet points;
  legal.for_each([&](int cell) { points[board_.point_of(cell)] = true; });
  return points;
}

bool Position::is_pass_for_ko(int point) const {
  return phase_ != Phase::kMain && point >= 0 && point < board_.points() &&
         block_lifted_by(board_.cell_of(point)) != kNoCell;
}

bool Position::is_playable(int point) const {
  if (point == kPass) return true;
  if (point < 0 || point >= board_.points()) return false;
  const int cell = board_.cell_of(point);
  return (board_.cells(Color::kNone).contains(cell) && !is_suicide_refused(cell, true)) ||
         is_pass_for_ko(point);
}

bool Position::is_suicide_refused(int cell, bool allows_suicide) const {
  if (has_empty_neighbour(board_, cell)) return false;
  const int lost = after(board_, cell, to_move_).stones_lost(to_move_) - board_.stones_lost(to_move_);
  return lost == 1 || (lost > 1 && !allows_suicide);
}

/// Of an empty cell.
bool Position::is_ko_banned(int cell) const {
  if (phase_ != Phase::kMain) return passes_and_ko_captures_.count(ko_capture(cell)) > 0;
  if (cell == board_.ko_cell()) return true;
  return has_superko() &&
         situations_.count(situation(after(board_, cell, to_move_), opponent(to_move_))) > 0 &&
         !is_suicide_refused(cell, rules_.allows_suicide);
}

Bitboard Position::ko_bans() const {
  Bitboard suspects;
  if (board_.ko_cell() != kNoCell) suspects.insert(board_.ko_cell());
  // A stone where none has ever stood makes a new board, unless it leaves again at once.
  if (has_superko()) suspects |= ever_occupied_ & board_.cells(Color::kNone);
  if (has_superko() ? rules_.allows_suicide : phase_ != Phase::kMain) suspects |= enclosed_cells(board_);
  Bitboard bans;
  suspects.for_each([&](int cell) {
    if (is_ko_banned(cell)) bans.insert(cell);
  });
  return bans;
}

/// The blocked stone that a move at `cell` names or would take as a ko, or kNoCell.
int Position::block_lifted_by(int cell) const {
  int stone = cell;
  if (board_.cells(Color::kNone).contains(cell)) stone = after(board_, cell, to_move_).ko_cell();
  return recapture_blocks_.contains(stone) && is_lone_stone_in_atari(board_, stone, opponent(to_move_))
             ? stone
             : kNoCell;
}

uint64_t Position::situation(const Board& board, Color to_move) const {
  constexpr uint64_t kWhiteToMove = scrambled(1), kBlocked = scrambled(2);
  const bool turn_matters = !has_superko() || rules_.ko == KoRule::kSituational;
  uint64_t hash = board.hash() ^ (turn_matters && to_move == Color::kWhite ? kWhiteToMove : 0);
  if (phase_ != Phase::kMain)
    recapture_blocks_.for_each([&](int cell) { hash ^= scrambled(kBlocked + cell); });
  return hash;
}

/// Stands for the player to move taking a ko at `cell` on this board, whichever kos are blocked.
uint64_t Position::ko_capture(int cell) const {
  return scrambled(board_.hash() + scrambled(2 * cell + static_cast<int>(to_move_)));
}

/// Where passes lift ko bans, a player could otherwise pass and retake for ever.
bool Position::has_passed_here() const {
  return passes_lift_bans() && passes_and_ko_captures_.count(situation(board_, to_move_)) > 0;
}

bool Position::pass_would_end_phase() const { return passes_in_a_row_ > 0 || has_passed_here(); }

bool Position::pass_would_end_game() const { return is_last_phase() && pass_would_end_phase(); }

bool Position::pass_would_be_friendly() const {
  return rules_.allows_friendly_pass && rules_.scoring == Scoring::kArea && passes_in_a_row_ == 1 &&
         !has_passed_here();
}

void Position::play(int point, Cleanup cleanup) {
  if (!is_playable(point)) {
    if (point < 0 || point >= board_.points())
      throw Error(fmt::format("point {} is not on a {}x{} board", point, width(), height()));
    throw Error(
        fmt::format("a stone cannot be played at {}, {}", point_name(point, board_),
                    board_.at(point) == Color::kNone ? "where it has no liberty" : "which is occupied"));
  }
  remember(point);
  bool ends_phase = false;
  if (point == kPass) {
    ends_phase = pass();
  } else {
    place(board_.cell_of(point));
  }
  to_move_ = opponent(to_move_);

  const uint64_t reached = situation(board_, to_move_);
  situations_.add(reached);
  if (ends_phase) end_phase(cleanup);
  if (point != kPass && !has_superko() && situations_.count(reached) >= kOccurrencesForNoResult)
    status_ = Status::kNoResult;
}

void Position::remember(int point) {
  // A network has never seen play go on after the passes that ended it, so only the last of them stays.
  if (status_ != Status::kPlaying) recent_moves_ = std::min<int>(recent_moves_, 1);
  status_ = Status::kPlaying;
  recent_moves_ = std::min(recent_moves_ + 1, kRecentMoves);
  std::copy_backward(recent_points_.begin(), recent_points_.end() - 1, recent_points_.end());
  recent_points_[0] = point;
  earlier_boards_[1] = earlier_boards_[0];
  earlier_boards_[0] = board_;
  ++turn_;
}

/// Whether it ends the phase.
bool Position::pass() {
  board_.clear_ko();
  if (is_button_available_) {
    is_button_available_ = false;
    earned_by_white_ += sign_for_white(to_move_) * kButtonPoints;
    situations_.clear();
    return false;
  }
  const bool ends_phase = pass_would_end_phase();
  ++passes_in_a_row_;
  if (passes_lift_bans()) {
    situations_.clear();
    passes_and_ko_captures_.add(situation(board_, to_move_));
  }
  return ends_phase;
}

void Position::place(int cell) {
  passes_in_a_row_ = 0;
  if (phase_ == Phase::kMain) {
    board_.place(cell, to_move_);
  } else if (const int block = block_lifted_by(cell); block != kNoCell) {
    recapture_blocks_.erase(block);
    return;
  } else {
    place_in_cleanup(cell);
  }
  ever_occupied_.insert(cell);
  // Territory is area less a point for each stone played. The second cleanup is free.
  if (rules_.scoring == Scoring::kTerritory && phase_ != Phase::kSecondCleanup)
    earned_by_white_ -= sign_for_white(to_move_);
  if (to_move_ == Color::kWhite) opening_stones_ = -1;
  if (opening_stones_ >= 0) handicap_ = handicap_of(++opening_stones_);
}

void Position::place_in_cleanup(int cell) {
  const uint64_t capture = ko_capture(cell);
  board_.place(cell, to_move_);
  if (board_.ko_cell() != kNoCell) {
    passes_and_ko_captures_.add(capture);
    recapture_blocks_.insert(cell);
    board_.clear_ko();
  }
  recapture_blocks_ -= board_.cells(Color::kNone);
}

void Position::end_phase(Cleanup cleanup) {
  if (is_last_phase()) {
    status_ = Status::kScored;
  } else if (cleanup == Cleanup::kPostponed) {
    status_ = Status::kPastPhaseEnd;
    recent_moves_ = 1;
  } else {
    begin(phase_ == Phase::kMain ? Phase::kFirstCleanup : Phase::kSecondCleanup);
  }
}

void Position::begin(Phase phase) {
  phase_ = phase;
  if (phase != Phase::kMain) is_button_available_ = false;
  if (phase == Phase::kSecondCleanup)
    stones_at_second_cleanup_ = {board_.cells(Color::kBlack), board_.cells(Color::kWhite)};
  recent_moves_ = 0;
  passes_in_a_row_ = 0;
  recapture_blocks_ = {};
  passes_and_ko_captures_.clear();
  situations_.clear();
  situations_.add(situation(board_, to_move_));
}

float Position::white_bonus() const {
  int for_handicap = 0;
  if (rules_.handicap_bonus == HandicapBonus::kN) for_handicap = handicap_;
  if (rules_.handicap_bonus == HandicapBonus::kNMinusOne) for_handicap = std::max(handicap_ - 1, 0);
  return rules_.komi + earned_by_white_ + static_cast<float>(for_handicap);
}

float Position::white_minus_black() const {
  // A button that is left goes to the player to move.
  const float button = is_button_available_ ? sign_for_white(to_move_) * kButtonPoints : 0;
  return static_cast<float>(
             count_board(*this, Chains(board_), pass_alive_assumes_suicide()).white_minus_black) +
         white_bonus() + button;
}

Owners Position::owners() const {
  return by_point(count_board(*this, Chains(board_), pass_alive_assumes_suicide()).areas, board_);
}

Owners Position::pass_alive() const {
  return by_point(pass_alive_areas(board_, Chains(board_), pass_alive_assumes_suicide()), board_);
}

Key Position::key() const {
  return key_of(board_.cells(Color::kBlack), board_.cells(Color::kWhite), ko_bans(), recapture_blocks_,
                stones_at_second_cleanup_, width(), height(), to_move_, phase_, status_, is_button_available_,
                std::min(passes_in_a_row_, 2), has_passed_here(), bits_of(white_bonus()), rules_.ko,
                rules_.scoring, rules_.tax, rules_.allows_suicide, rules_.has_button,
                rules_.allows_friendly_pass, pass_alive_assumes_suicide());
}

}  // namespace warpfuse::go
