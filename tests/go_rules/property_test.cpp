// Random games on small boards, where kos, cycles and cleanup are common, against slow and obvious methods.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <random>

#include "go/rules/inputs.h"
#include "go_rules/diagrams.h"
#include "go_rules/slow_game.h"
#include "warpfuse/go/features.h"

namespace warpfuse::go {
namespace {

int any_from(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Rules any_rules() {
  Rules rules{.ko = static_cast<KoRule>(any_from(0, 2)),
              .scoring = static_cast<Scoring>(any_from(0, 1)),
              .tax = static_cast<Tax>(any_from(0, 2)),
              .allows_suicide = any_from(0, 1) == 1,
              .allows_friendly_pass = any_from(0, 1) == 1,
              .komi = static_cast<float>(any_from(-20, 20)) / 2};
  rules.has_button = rules.scoring == Scoring::kArea && any_from(0, 2) == 0;
  return rules;
}

/// Every position of a game. Its players seldom fill their own eyes, so that groups come to life.
std::vector<Position> any_game(int least_side, int most_side, std::vector<int>* moves = nullptr) {
  const int width = any_from(least_side, most_side), height = any_from(least_side, most_side);
  std::vector<Position> game = {Position(Board(width, height), any_rules())};
  const int moves_per_pass = any_from(3, 3 * width * height);
  std::mt19937 random(any_from(0, 1 << 30));
  while (!game.back().is_over() && game.back().turn() < std::min(4 * width * height + 30, 300)) {
    Position position = game.back();
    const Board& board = position.board();
    const Bitboard open =
        (board.cells(Color::kNone) | board.cells(opponent(position.to_move()))).neighbours();
    std::vector<int> choices;
    for (int point = 0; point < board.points(); ++point)
      if (position.is_legal(point) && (open.contains(board.cell_of(point)) || random() % 16 == 0))
        choices.push_back(point);
    const int point =
        choices.empty() || random() % moves_per_pass == 0 ? kPass : choices[random() % choices.size()];
    position.play(point);
    game.push_back(position);
    if (moves != nullptr) moves->push_back(point);
  }
  return game;
}

const Position& any_of(const std::vector<Position>& game) {
  return game[any_from(0, static_cast<int>(game.size()) - 1)];
}

char mark_of(Color color) { return "XO."[static_cast<int>(color)]; }

std::string marks_of(const Owners& owners, int points) {
  std::string marks;
  for (int point = 0; point < points; ++point) marks += mark_of(owners[point]);
  return marks;
}

SlowBoard slow(const Board& board) {
  SlowBoard copy{board.width()};
  for (int point = 0; point < board.points(); ++point) copy.marks += mark_of(board.at(point));
  if (board.ko_cell() != kNoCell) copy.ko = board.point_of(board.ko_cell());
  return copy;
}

bool is_set(const Features& features, int plane, int point) {
  return (features.points[point] >> plane & 1) != 0;
}

void assert_same_point(const Position& position, const Features& features, const SlowGame& game, int point) {
  const char mark = game.board.marks[point];
  RC_ASSERT(position.is_legal(point) == game.is_legal(point));
  RC_ASSERT(is_set(features, plane::kOwnStone, point) == (mark == game.player));
  RC_ASSERT(is_set(features, plane::kOtherStone, point) == (mark == other_than(game.player)));
  const size_t liberties = mark == '.' ? 0 : game.board.liberties(point).size();
  for (size_t count = 1; count <= 3; ++count)
    RC_ASSERT(is_set(features, plane::kOneLiberty + count - 1, point) == (liberties == count));
  RC_ASSERT(is_set(features, plane::kKoBan, point) == game.is_ko_banned(point));
  RC_ASSERT(is_set(features, plane::kRecaptureBlock, point) == game.blocks.contains(point));
  const char earlier = game.phase == 2 ? game.marks_at_second_cleanup[point] : '.';
  RC_ASSERT(is_set(features, plane::kOwnCleanupStone, point) == (earlier == game.player));
  RC_ASSERT(is_set(features, plane::kOtherCleanupStone, point) == (earlier == other_than(game.player)));
}

RC_GTEST_PROP(RandomGames, FollowTheSlowRules, ()) {
  std::vector<int> moves;
  const std::vector<Position> positions = any_game(2, 5, &moves);
  SlowGame game(positions[0].width(), positions[0].height(), positions[0].rules());
  for (const Position& position : positions) {
    if (position.turn() > 0) game.play(moves[position.turn() - 1]);
    RC_ASSERT(slow(position.board()).marks == game.board.marks);
    RC_ASSERT(static_cast<int>(position.phase()) == game.phase);
    RC_ASSERT(position.status() == game.status);
    RC_ASSERT(position.white_bonus() == game.rules.komi + game.earned_by_white);
    RC_ASSERT(position.pass_would_end_phase() == game.pass_would_end_phase());
    const Features features = features_of(position);
    const PointSet legal = position.legal_points();
    for (int point = 0; point < game.board.points(); ++point) {
      assert_same_point(position, features, game, point);
      RC_ASSERT(legal[point] == position.is_legal(point));
    }
  }
}

/// Tries every sequence of the attacker's moves, and clears each stone that one of them captures.
std::string survivors(const SlowBoard& start, char attacker, bool allows_suicide) {
  std::string marks = start.marks;
  std::set<std::string> seen;
  for (std::vector<SlowBoard> open = {start}; !open.empty();) {
    const SlowBoard board = open.back();
    open.pop_back();
    for (int point = 0; point < board.points(); ++point)
      if (board.marks[point] != other_than(attacker)) marks[point] = '.';
    if (marks.find(other_than(attacker)) == std::string::npos) break;
    for (int point = 0; point < board.points(); ++point)
      if (const auto next = board.after(point, attacker, allows_suicide);
          next && seen.insert(next->marks).second)
        open.push_back(*next);
  }
  return marks;
}

RC_GTEST_PROP(RandomGames, PassAliveStonesAreThoseThatNothingCaptures, ()) {
  const std::vector<Position> game = any_game(3, 4);
  for (const Position& position : {any_of(game), game.back()}) {
    const SlowBoard board = slow(position.board());
    const std::string alive = marks_of(position.pass_alive(), board.points());
    for (const char player : {'X', 'O'}) {
      const std::string expected = survivors(board, other_than(player), position.rules().allows_suicide);
      for (int point = 0; point < board.points(); ++point)
        RC_ASSERT((board.marks[point] == player && alive[point] == player) == (expected[point] == player));
    }
  }
}

/// Pass-alive areas, then stones, then the empty regions that only one player borders.
SlowBoard plain_areas(const Position& position) {
  const SlowBoard board = slow(position.board());
  SlowBoard areas{board.width, marks_of(position.pass_alive(), board.points())};
  for (int point = 0; point < board.points(); ++point) {
    char& owner = areas.marks[point];
    if (owner == '.') owner = board.marks[point];
    for (const char player : {'X', 'O'})
      if (owner == '.' && !board.around(point, player).empty() &&
          board.around(point, other_than(player)).empty())
        owner = player;
  }
  return areas;
}

RC_GTEST_PROP(RandomGames, AreScoredPointByPoint, ()) {
  const std::vector<Position> game = any_game(2, 7);
  for (const Position& position : {any_of(game), game.back()}) {
    const Rules& rules = position.rules();
    const SlowBoard board = slow(position.board()), areas = plain_areas(position);
    SlowBoard owners = areas;
    int tax = 0;
    for (int point = 0; point < board.points(); ++point) {
      const std::vector<int> group = areas.chain(point);
      const char stone = board.marks[point], area = areas.marks[point];
      const bool is_seki = area == '.' || !areas.liberties(point).empty() ||
                           std::any_of(group.begin(), group.end(), [&](int member) {
                             return board.marks[member] == area && board.liberties(member).size() == 1;
                           });
      if (!is_seki && rules.tax == Tax::kAll && point == *std::min_element(group.begin(), group.end()))
        tax += area == 'O' ? 2 : -2;
      if (!is_seki || (rules.tax == Tax::kNone && stone != area)) continue;
      const bool came_free = position.phase() == Phase::kSecondCleanup && stone != '.' &&
                             !position.stones_at_second_cleanup(position.board().at(point))
                                  .contains(position.board().cell_of(point));
      const bool counts = rules.scoring == Scoring::kArea ? stone == area : !came_free;
      owners.marks[point] = counts ? stone : '.';
    }
    const float button = !position.is_button_available()       ? 0
                         : position.to_move() == Color::kWhite ? 0.5F
                                                               : -0.5F;
    RC_ASSERT(marks_of(position.owners(), board.points()) == owners.marks);
    RC_ASSERT(position.white_minus_black() ==
              static_cast<float>(owners.count('O') - owners.count('X') - tax) + position.white_bonus() +
                  button);
  }
}

/// Plain minimax, with none of the shortcuts.
class SlowChase {
 public:
  SlowChase(const SlowBoard& board, int prey) : prey_(prey), defender_(board.marks[prey]) {}

  bool begins_with(const SlowBoard& board, int atari) {
    const auto next = board.ko == atari ? std::nullopt : board.after(atari, other_than(defender_), false);
    return next && succeeds(*next);
  }
  bool succeeds(const SlowBoard& board) { return catches({board.width, board.marks}, defender_, 0); }

  /// A chase that comes near a limit may end either way.
  bool is_conclusive() const { return is_conclusive_; }

 private:
  bool catches(const SlowBoard& board, char player, int depth) {
    if (depth + 3 > board.points() || ++boards_ > 1000) is_conclusive_ = false;
    std::set<int> moves = board.liberties(prey_);
    const bool defends = player == defender_;
    if (!is_conclusive_ || (defends && board.ko)) return false;
    if (moves.size() != (defends ? 1 : 2)) return moves.size() == 1;
    std::set<int> rescues;
    for (const int stone : board.around(prey_, other_than(defender_)))
      if (std::set<int> liberties = board.liberties(stone); liberties.size() == 1) rescues.merge(liberties);
    if (defends) {
      moves.merge(rescues);
    } else if (rescues.empty() && is_ko_mouth(board, *moves.begin()) && is_ko_mouth(board, *moves.rbegin())) {
      return true;
    }
    for (const int move : moves) {
      const auto next = board.ko == move ? std::nullopt : board.after(move, player, false);
      if (next && catches(*next, other_than(player), depth + 1) != defends) return !defends;
    }
    return defends;
  }

  bool is_ko_mouth(const SlowBoard& board, int point) const {
    const auto taken = board.after(point, other_than(defender_), false);
    const auto connected = board.after(point, defender_, false);
    return taken && taken->ko && (!connected || connected->liberties(point).size() <= 2);
  }

  int prey_;
  char defender_;
  int boards_ = 0;
  bool is_conclusive_ = true;
};

RC_GTEST_PROP(RandomGames, HaveTheLaddersThatMinimaxFinds, ()) {
  const Position position = any_of(any_game(4, 9));
  const SlowBoard board = slow(position.board());
  const Features features = features_of(position);
  std::vector<int> stones;
  std::set<int> starts;
  for (int point = 0; point < board.points(); ++point) {
    if (board.marks[point] == '.') continue;
    SlowChase chase(board, point);
    const std::set<int> liberties = board.liberties(point);
    bool is_caught = liberties.size() == 1 && chase.succeeds(board);
    for (const int atari : liberties) {
      if (liberties.size() != 2 || !chase.begins_with(board, atari)) continue;
      is_caught = true;
      if (board.marks[point] != mark_of(position.to_move())) starts.insert(atari);
    }
    RC_PRE(chase.is_conclusive());
    if (is_caught) stones.push_back(point);
  }
  RC_ASSERT(points_in(features, plane::kLadder) == stones);
  RC_ASSERT(points_in(features, plane::kLadderStart) == std::vector<int>(starts.begin(), starts.end()));
}

RC_GTEST_PROP(RandomGames, ShowEarlierMovesAndLaddersAsTheyWere, ()) {
  std::vector<int> moves;
  const std::vector<Position> game = any_game(2, 11, &moves);
  std::vector<std::vector<int>> ladders;
  int phase_start = 0;
  for (const Position& position : game) {
    const int turn = position.turn();
    if (position.phase() != game[phase_start].phase()) phase_start = turn;
    ladders.push_back(points_in(features_of(position, {.max_history = 0}), plane::kLadder));
    const bool is_hidden = position.pass_would_be_friendly();
    const int shown = is_hidden ? 0 : std::min(turn - phase_start, position.is_over() ? 1 : 5);
    const Features features = features_of(position);
    for (int age = 0; age <= 2; ++age)
      RC_ASSERT(points_in(features, plane::kLadder + age) == ladders[turn - std::min(age, shown)]);
    for (int age = 1; age <= 5; ++age) {
      const bool is_pass = age <= shown && moves[turn - age] == kPass;
      RC_ASSERT(features.globals[global::kLastMoveIsPass + age - 1] == (is_pass ? 1.0F : 0.0F));
      RC_ASSERT(points_in(features, plane::kLastMove + age - 1) ==
                (age <= shown && !is_pass ? std::vector{moves[turn - age]} : std::vector<int>()));
    }
  }
}

bool are_same(const Features& a, const Features& b) {
  return a.width == b.width && a.height == b.height &&
         std::equal(a.globals, a.globals + kGlobals, b.globals) &&
         std::equal(a.points, a.points + kMaxPoints, b.points);
}

// Only a ladder that exhausts the reader's budget could tell the symmetries apart.
RC_GTEST_PROP(RandomGames, LookTheSameUnderEverySymmetry, ()) {
  std::vector<int> moves;
  const Position original = any_of(any_game(kMinSide, kMaxSide, &moves));
  const int width = original.width(), height = original.height();
  const Features features = features_of(original);
  for (int symmetry = 0; symmetry < kSymmetries; ++symmetry) {
    Position image(transposes(symmetry) ? Board(height, width) : Board(width, height), original.rules());
    while (image.turn() < original.turn())
      image.play(transformed_point(moves[image.turn()], width, height, symmetry));
    RC_ASSERT(are_same(features_of(image), transformed(features, symmetry)));
    RC_ASSERT(are_same(transformed(features_of(image), inverse_symmetry(symmetry)), features));
  }
}

RC_GTEST_PROP(RandomGames, ShareAKeyOnlyIfANetworkSeesTheSame, ()) {
  std::map<std::pair<uint64_t, uint64_t>, Features> seen;
  const FeatureOptions options{.max_history = 0, .has_passing_hacks = any_from(0, 1) == 1};
  for (const Position& position : any_game(2, 3)) {
    const Key key = evaluation_key(position, options);
    const Features features = features_of(position, options);
    RC_ASSERT(are_same(seen.try_emplace({key.low, key.high}, features).first->second, features));
  }
}

RC_GTEST_PROP(HashLog, CountsLikeAListAndLeavesCopiesAlone, (const std::vector<uint8_t>& hashes)) {
  std::vector<HashLog> logs(1);
  for (const uint8_t hash : hashes) {
    logs.push_back(logs.back());
    logs.back().add(hash % 8);
  }
  std::array<int, 8> counts{};
  for (size_t i = 0; i < logs.size(); ++i) {
    if (i > 0) ++counts[hashes[i - 1] % 8];
    for (int hash = 0; hash < 8; ++hash) RC_ASSERT(logs[i].count(hash) == counts[hash]);
  }
}

}  // namespace
}  // namespace warpfuse::go
