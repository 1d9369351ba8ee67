#include "go/bench/rules_benchmarks.h"

#include <algorithm>
#include <random>

#include "go/rules/inputs.h"
#include "warpfuse/go/features.h"

namespace warpfuse::go {
namespace {

/// In a call. Too many for a branch predictor to learn.
constexpr int kPositions = 1024;

int liberties_at(const Board& board, int cell, Color owner) {
  return (Bitboard::of(cell).flooded(board.cells(owner)).neighbours() & board.cells(Color::kNone)).count();
}

/// Picks the best of a few random points.
class CasualPlayer {
 public:
  explicit CasualPlayer(uint32_t seed) : random_(seed) {}

  /// The standard's distributions differ between libraries.
  int below(int limit) { return static_cast<int>(random_() % limit); }

  int choose(const Position& position) {
    constexpr int kTries = 12;
    const int last = position.recent_moves() > 0 ? position.recent_point(1) : kPass;
    const bool answers = last != kPass && below(5) > 0;
    int best = kPass, best_merit = kHopeless;
    for (int i = 0; i < kTries || (best == kPass && i < 10 * kTries); ++i) {
      const int point = answers && i < kTries ? near(last, position) : below(position.board().points());
      if (!position.is_legal(point)) continue;
      if (const int value = merit(position, point) + below(4); value > best_merit) {
        best = point;
        best_merit = value;
      }
    }
    return best;
  }

 private:
  static constexpr int kHopeless = -10;

  int near(int point, const Position& position) {
    const int reach = 1 + below(2);
    const auto moved = [&](int coordinate, int side) {
      return std::clamp(coordinate + below(2 * reach + 1) - reach, 0, side - 1);
    };
    const int x = moved(point % position.width(), position.width());
    return moved(point / position.width(), position.height()) * position.width() + x;
  }

  static int merit(const Position& position, int point) {
    const Board& before = position.board();
    const Color own = position.to_move(), other = opponent(own);
    const int cell = before.cell_of(point), x = point % before.width(), y = point / before.width();
    Board after = before;
    after.place(cell, own);
    if (after.stones_lost(other) > before.stones_lost(other)) return 8;
    const int liberties = liberties_at(after, cell, own);
    if (liberties < 2) return 2 * kHopeless;

    int value = std::min({x, y, before.width() - 1 - x, before.height() - 1 - y, 2});
    for (const int step : kSteps) {
      if (before.cells(own).contains(cell + step) && liberties > 2)
        value += 3 * std::max(3 - liberties_at(before, cell + step, own), 0);
      if (before.cells(other).contains(cell + step)) ++value;
    }
    return value + (liberties > 2 ? 3 : 0);
  }

  std::mt19937 random_;
};

/// Middle games, and a move for each.
class GamesWorkload : public measure::Workload {
 protected:
  explicit GamesWorkload(uint32_t seed) : positions_(middle_games(kPositions, kMaxSide, kMaxSide, seed)) {
    CasualPlayer player(seed);
    for (const Position& position : positions_) moves_.push_back(player.choose(position));
  }

  std::vector<Position> positions_;
  std::vector<int> moves_;
};

class FeaturesWorkload final : public GamesWorkload {
 public:
  explicit FeaturesWorkload(uint32_t seed) : GamesWorkload(seed), features_(kPositions) {}

  void run(int64_t /*call*/) override {
    for (int i = 0; i < kPositions; ++i) features_[i] = features_of(positions_[i]);
  }

  std::vector<measure::Check> verify() override {
    double wrong_stones = 0, wrong_ladders = 0;
    for (int i = 0; i < kPositions; ++i) {
      Position next = positions_[i];
      next.play(moves_[i]);
      const Features later = features_of(next);
      for (int point = 0; point < kMaxPoints; ++point) {
        const uint32_t bits = features_[i].points[point];
        wrong_stones += bits % (1U << plane::kKoBan) != stone_planes(positions_[i], point) ? 1 : 0;
        wrong_ladders += (bits >> plane::kLadder ^ later.points[point] >> (plane::kLadder + 1)) & 1;
      }
    }
    return {{"points whose stones or liberties differ from a plain count", wrong_stones, 0},
            {"points whose ladders read differently a move later", wrong_ladders, 0}};
  }

 private:
  static uint32_t stone_planes(const Position& position, int point) {
    const Color owner = position.board().at(point);
    uint32_t bits = 1U << plane::kOnBoard;
    if (owner == Color::kNone) return bits;
    bits |= 1U << (owner == position.to_move() ? plane::kOwnStone : plane::kOtherStone);
    const int liberties = liberties_at(position.board(), position.board().cell_of(point), owner);
    return liberties > 3 ? bits : bits | 1U << (plane::kOneLiberty + liberties - 1);
  }

  std::vector<Features> features_;
};

class MovesWorkload final : public GamesWorkload {
 public:
  explicit MovesWorkload(uint32_t seed) : GamesWorkload(seed), results_(positions_) {}

  void run(int64_t /*call*/) override {
    for (int i = 0; i < kPositions; ++i) {
      results_[i] = positions_[i];
      results_[i].play(moves_[i]);
    }
  }

  std::vector<measure::Check> verify() override {
    double wrong = 0;
    for (int i = 0; i < kPositions; ++i)
      wrong += is_right(positions_[i], moves_[i], results_[i].board()) ? 0 : 1;
    return {{"boards that differ from a plain removal of chains without liberties", wrong, 0}};
  }

 private:
  static bool is_right(const Position& before, int point, const Board& after) {
    const Board& board = before.board();
    const Color own = before.to_move(), other = opponent(own);
    const Bitboard stone = point == kPass ? Bitboard() : Bitboard::of(board.cell_of(point));
    const Bitboard breathing = (board.cells(Color::kNone) - stone).neighbours().flooded(board.cells(other));
    return after.cells(own) == (board.cells(own) | stone) && after.cells(other) == breathing;
  }

  std::vector<Position> results_;
};

template <class Workload>
measure::Benchmark on_one_thread(const char* name, const char* unit) {
  return {.name = name,
          .unit = unit,
          .work_per_call = kPositions,
          .prepare = [](const Stream&, uint32_t seed) { return std::make_unique<Workload>(seed); },
          .threads = 1};
}

}  // namespace

std::vector<Position> middle_games(int count, int width, int height, uint32_t seed) {
  const Position start(Board(width, height), parse_rules("chinese"));
  const int points = width * height;
  CasualPlayer player(seed);
  std::vector<Position> positions(count, start);
  for (Position& position : positions)
    for (int moves = points / 5 + player.below(2 * points / 5 + 1); moves > 0; --moves)
      position.play(player.choose(position));
  return positions;
}

void register_rules_benchmarks(measure::Registry& registry) {
  registry.add(on_one_thread<FeaturesWorkload>("go/features/cpu", "positions/s"));
  registry.add(on_one_thread<MovesWorkload>("go/moves/cpu", "moves/s"));
}

}  // namespace warpfuse::go
