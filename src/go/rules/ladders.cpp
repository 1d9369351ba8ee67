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
        max_depth_(3 * points / 2) {}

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
    if (chains_.empty_neighbours(other) - static_cast<int>(are_adjacent(atari, other)) >=
            kLibertiesToEscape ||
        !chains_.is_legal(atari, attacker_))
      return false;
    const Chains::Change change = chains_.play(atari, attacker_);
    const bool is_caught = succeeds();
    chains_.undo(change);
    return is_caught;
  }

 private:
  static bool are_adjacent(int a, int b) { return std::abs(a - b) == 1 || std::abs(a - b) == kRowCells; }

  const Chain& prey() const { return chains_.at(prey_); }

  /// With the defender to move.
  bool catches_defender(int depth) {
    if (depth >= max_depth_) return true;
    // A ladder that hangs on a ko is no ladder.
    if (moves_left_ <= 0 || prey().liberty_count > 1 || chains_.ko_cell() != kNoCell) return false;
    const int liberty = prey().liberties.first();
    const auto [least, most] = liberties_after_extending(liberty);
    if (least >= kLibertiesToEscape) return false;

    Bitboard captures = rescuing_captures();
    captures.erase(liberty);
    if (!captures.any() && most <= 1) return true;
    for (; captures.any(); captures.erase(captures.first()))
      if (escapes_by(captures.first(), depth)) return false;
    return !escapes_by(liberty, depth);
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
    int first = prey().liberties.first(), second = prey().liberties.last();
    if (is_ko_mouth(first) && is_ko_mouth(second) && !rescuing_captures().any()) return true;

    if (!are_adjacent(first, second)) {
      const bool must_block_first = chains_.empty_neighbours(first) >= kLibertiesToEscape;
      const bool must_block_second = chains_.empty_neighbours(second) >= kLibertiesToEscape;
      if (must_block_first || must_block_second)
        return must_block_first != must_block_second && catches_by(must_block_first ? first : second, depth);
    }
    if (promise(second) > promise(first)) std::swap(first, second);
    return catches_by(first, depth) || catches_by(second, depth);
  }

  bool catches_by(int cell, int depth) {
    if (!chains_.is_legal(cell, attacker_)) return false;
    const Chains::Change change = chains_.play(cell, attacker_);
    --moves_left_;
    const bool is_caught = catches_defender(depth + 1);
    chains_.undo(change);
    return is_caught;
  }

  /// Bounds that need only a look at the four neighbours.
  std::pair<int, int> liberties_after_extending(int cell) const {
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
    return {freed + std::max(open, inherited), most};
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
    Bitboard liberties;
    for (const int step : kSteps) {
      if (chains_.color(cell + step) == attacker_) return false;
      if (chains_.color(cell + step) != defender_) continue;
      const Chain& neighbour = chains_.at(cell + step);
      if (neighbour.liberty_count == 1) stones_in_atari += neighbour.size;
      liberties |= neighbour.liberties;
    }
    liberties.erase(cell);
    return stones_in_atari == 1 && liberties.count() < kLibertiesToEscape;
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
};

}  // namespace

Ladders read_ladders(Chains& chains, int points, Color attacker) {
  Ladders ladders;
  chains.for_each([&](const Chain& chain, int stone) {
    if (chain.liberty_count > 2) return;
    Chase chase(chains, stone, points);
    if (chain.liberty_count == 1) {
      if (chase.succeeds()) ladders.stones |= chain.stones;
      return;
    }
    const int first = chain.liberties.first(), second = chain.liberties.last();
    const bool wants_moves = attacker != Color::kNone && chains.color(stone) == opponent(attacker);
    for (const auto& [atari, other] : {std::pair{first, second}, {second, first}}) {
      if (!chase.succeeds_from(atari, other)) continue;
      ladders.stones |= chain.stones;
      if (!wants_moves) return;
      ladders.starting_moves.insert(atari);
    }
  });
  return ladders;
}

}  // namespace warpfuse::go
