// The attacker plays only on the prey's liberties; the defender extends, or captures a neighbour in atari.
// Networks were trained on these verdicts, so the treatment of ko and both limits are part of the definition.
#include "go/rules/ladders.h"

#include <algorithm>
#include <utility>

namespace warpfuse::go {
namespace {

constexpr int kLibertiesToEscape = 3;
/// A chase that takes more moves to read counts as an escape.
constexpr int kMaxMovesRead = 25000;

class Chase {
 public:
  Chase(Chains& chains, int prey, int points)
      : chains_(chains),
        prey_(prey),
        defender_(chains.color(prey)),
        attacker_(opponent(defender_)),
        max_depth_(3 * points / 2),
        trail_(chains.at(prey).stones | chains.at(prey).liberties) {}

  /// Every stone and liberty that the prey has had, and every move tried.
  const Bitboard& trail() const { return trail_; }

  /// For a prey in atari, with the defender to move and free to retake a ko.
  bool succeeds() {
    const int ko_cell = chains_.ko_cell();
    chains_.set_ko_cell(kNoCell);
    moves_left_ = kMaxMovesRead;
    const bool is_caught = catches_defender(0);
    chains_.set_ko_cell(ko_cell);
    return is_caught;
  }

  /// For a prey with these two liberties.
  bool succeeds_from(int atari, int other) {
    if (is_hopeless(atari, other) || !chains_.is_legal(atari, attacker_)) return false;
    const Chains::Change change = chains_.play(atari, attacker_);
    const bool is_caught = succeeds();
    chains_.undo(change);
    return is_caught;
  }

 private:
  struct Outlook {
    int least_liberties;
    int most_liberties;
    bool takes_stones;
  };

  static bool are_adjacent(int a, int b) { return std::abs(a - b) == 1 || std::abs(a - b) == kRowCells; }

  const Chain& prey() const { return chains_.at(prey_); }

  /// With the defender to move.
  bool catches_defender(int depth) {
    if (depth >= max_depth_) return true;
    // A ladder that hangs on a ko is no ladder.
    if (moves_left_ <= 0 || prey().liberty_count > 1 || chains_.ko_cell() != kNoCell) return false;
    const int liberty = prey().liberties.first();
    const auto [least, most, takes_stones] = outlook(liberty);
    if (least >= kLibertiesToEscape) return false;

    Bitboard captures = rescuing_captures();
    if (!captures.any()) return most <= 1 || !escapes_by_extending(liberty, takes_stones, depth);
    trail_ |= captures;
    captures.erase(liberty);
    for (; captures.any(); captures.erase(captures.first()))
      if (escapes_by(captures.first(), depth)) return false;
    return !escapes_by(liberty, depth);
  }

  /// Most extensions settle the matter at once, and need not be played.
  bool escapes_by_extending(int cell, bool takes_stones, int depth) {
    const int count = liberties_by_connecting(cell).count();
    if (takes_stones || count == 2 || depth + 1 >= max_depth_) return escapes_by(cell, depth);
    --moves_left_;
    return count >= kLibertiesToEscape;
  }

  bool escapes_by(int cell, int depth) {
    if (!chains_.is_legal(cell, defender_)) return false;
    const Chains::Change change = chains_.play(cell, defender_);
    --moves_left_;
    const bool is_caught = attacker_catches(depth + 1);
    chains_.undo(change);
    return !is_caught;
  }

  bool attacker_catches(int depth) {
    if (depth >= max_depth_) return true;
    if (moves_left_ <= 0) return false;
    if (prey().liberty_count != 2) return prey().liberty_count < 2;
    trail_ |= prey().stones | prey().liberties;
    int first = prey().liberties.first(), second = prey().liberties.last();
    if (is_ko_mouth(first) && is_ko_mouth(second) && !rescuing_captures().any()) return true;

    if (!are_adjacent(first, second)) {
      const bool must_block_first = chains_.empty_neighbours(first) >= kLibertiesToEscape;
      const bool must_block_second = chains_.empty_neighbours(second) >= kLibertiesToEscape;
      if (must_block_first) return !must_block_second && catches_by(first, second, depth);
      if (must_block_second) return catches_by(second, first, depth);
    }
    if (promise(second) > promise(first)) std::swap(first, second);
    return catches_by(first, second, depth) || catches_by(second, first, depth);
  }

  bool catches_by(int cell, int other, int depth) {
    if (depth + 2 < max_depth_ && is_hopeless(cell, other)) return false;
    if (!chains_.is_legal(cell, attacker_)) return false;
    const Chains::Change change = chains_.play(cell, attacker_);
    --moves_left_;
    const bool is_caught = catches_defender(depth + 1);
    chains_.undo(change);
    return is_caught;
  }

  /// Of an extension, from a look at its four neighbours.
  Outlook outlook(int cell) const {
    const int open = chains_.empty_neighbours(cell);
    int inherited = 0, freed = 0, most = open;
    for (const int step : kSteps) {
      if (chains_.color(cell + step) == defender_) {
        inherited = std::max(inherited, chains_.liberties(cell + step) - 1);
        most += chains_.liberties(cell + step) - 1;
      } else if (chains_.color(cell + step) == attacker_ && chains_.liberties(cell + step) == 1) {
        ++freed;
        most += chains_.at(cell + step).size;
      }
    }
    return {freed + std::max(open, inherited), most, freed > 0};
  }

  /// Of the chain that a defender's stone here would be part of, leaving out what it captures.
  Bitboard liberties_by_connecting(int cell) const {
    Bitboard liberties;
    for (const int step : kSteps) {
      if (chains_.color(cell + step) == Color::kNone) liberties.insert(cell + step);
      if (chains_.color(cell + step) == defender_) liberties |= chains_.at(cell + step).liberties;
    }
    liberties.erase(cell);
    return liberties;
  }

  /// Whether the prey would answer an atari by stepping out at its other liberty.
  bool is_hopeless(int atari, int other) const {
    Bitboard liberties = liberties_by_connecting(other);
    liberties.erase(atari);
    return liberties.count() >= kLibertiesToEscape;
  }

  Bitboard rescuing_captures() const {
    Bitboard moves;
    (prey().stones.neighbours() - prey().stones).for_each([&](int cell) {
      if (chains_.color(cell) == attacker_ && chains_.liberties(cell) == 1)
        moves |= chains_.at(cell).liberties;
    });
    return moves;
  }

  /// Whether the attacker would take a ko at this liberty, and connecting it would not get the prey out. A
  /// prey with two such liberties is dead however many ko threats it has.
  bool is_ko_mouth(int cell) const {
    if (chains_.empty_neighbours(cell) > 0) return false;
    int stones_in_atari = 0;
    for (const int step : kSteps) {
      if (chains_.color(cell + step) == attacker_) return false;
      if (chains_.color(cell + step) == defender_ && chains_.liberties(cell + step) == 1)
        stones_in_atari += chains_.at(cell + step).size;
    }
    return stones_in_atari == 1 && liberties_by_connecting(cell).count() < kLibertiesToEscape;
  }

  /// Twice the liberties that the defender might get here, roughly. The attacker blocks the better way first.
  int promise(int cell) const {
    int sum = 2 * chains_.empty_neighbours(cell);
    for (const int step : kSteps)
      if (chains_.color(cell + step) == defender_) sum += std::max(2 * chains_.liberties(cell + step) - 3, 0);
    return sum;
  }

  Chains& chains_;
  int prey_;
  Color defender_;
  Color attacker_;
  /// A chase this long has gone round in a circle, and counts as a capture.
  int max_depth_;
  int moves_left_ = 0;
  Bitboard trail_;
};

}  // namespace

void Ladders::read(Chains& chains) {
  constexpr size_t kUsualVerdicts = 48;
  verdicts_.reserve(kUsualVerdicts);
  Bitboard known;
  for (const Verdict& verdict : verdicts_) known |= verdict.prey;
  chains.for_each([&](const Chain& chain, int stone) {
    if (chain.liberty_count <= 2 && !known.contains(stone)) verdicts_.push_back(judge(chains, stone));
  });
}

Ladders::Verdict Ladders::judge(Chains& chains, int stone) const {
  const Chain& prey = chains.at(stone);
  Chase chase(chains, stone, points_);
  Bitboard starting_moves;
  bool is_caught = false;
  if (prey.liberty_count == 1) {
    is_caught = chase.succeeds();
  } else if (const int first = prey.liberties.first(), second = prey.liberties.last();
             chains.color(stone) == attacker_) {
    is_caught = chase.succeeds_from(first, second) || chase.succeeds_from(second, first);
  } else {
    if (chase.succeeds_from(first, second)) starting_moves.insert(first);
    if (chase.succeeds_from(second, first)) starting_moves.insert(second);
    is_caught = starting_moves.any();
  }
  return {prey.stones, chase.trail(), starting_moves, is_caught};
}

void Ladders::forget_disturbed(const Board& before, const Board& after, const Chains& chains) {
  const Bitboard &was_empty = before.cells(Color::kNone), &is_empty = after.cells(Color::kNone);
  Bitboard changed = (was_empty - is_empty) | (is_empty - was_empty);
  changed.neighbours().for_each([&](int cell) {
    if (chains.has_stone(cell)) changed |= chains.at(cell).stones;
  });
  if (before.ko_cell() != kNoCell) changed.insert(before.ko_cell());
  const Bitboard disturbed = changed | changed.neighbours();
  std::erase_if(verdicts_, [&](const Verdict& verdict) { return verdict.trail.intersects(disturbed); });
}

Bitboard Ladders::stones() const {
  Bitboard stones;
  for (const Verdict& verdict : verdicts_)
    if (verdict.is_caught) stones |= verdict.prey;
  return stones;
}

Bitboard Ladders::starting_moves() const {
  Bitboard moves;
  for (const Verdict& verdict : verdicts_) moves |= verdict.starting_moves;
  return moves;
}

}  // namespace warpfuse::go
