#include "warpfuse/go/features.h"

#include <algorithm>
#include <cmath>

#include "go/rules/areas.h"
#include "go/rules/hashing.h"
#include "go/rules/inputs.h"
#include "go/rules/ladders.h"

namespace warpfuse::go {
namespace {

constexpr float kKomiScale = 20;
/// How far komi may exceed the board's area before it is cut.
constexpr float kKomiMargin = 20;

/// Collects planes by cell.
class Planes {
 public:
  Planes() { bits_.fill(1U << plane::kOnBoard); }

  void set(int plane, int cell) { bits_[cell] |= 1U << plane; }
  void set(int plane, const Bitboard& cells) {
    cells.for_each([&](int cell) { set(plane, cell); });
  }

  void copy_to(Features& features) const {
    for (int y = 0; y < features.height; ++y)
      std::copy_n(&bits_[y * kRowCells], features.width, &features.points[y * features.width]);
  }

 private:
  std::array<uint32_t, kCells> bits_;
};

/// A draw that is worth more than half a win counts as that much more komi.
float bonus_of_mover(const Position& position, const FeatureOptions& options) {
  const Rules& rules = position.rules();
  const bool may_be_drawn = (rules.komi == std::floor(rules.komi)) != rules.has_button;
  const float bonus = position.white_bonus() + (may_be_drawn ? options.draw_value_for_white - 0.5F : 0);
  return position.to_move() == Color::kWhite ? bonus : -bonus;
}

/// A triangle wave of period 2 and slope 1 that rises through each komi at which a full board can be a draw.
float komi_parity(float komi, int points) {
  const float phase = komi - static_cast<float>(points % 2) + 0.5F;
  return 0.5F - std::fabs(phase - 2 * std::floor(phase / 2) - 1);
}

void describe_rules(const Position& position, const FeatureOptions& options, float* globals) {
  const Rules& rules = position.rules();
  const auto flag = [&](int index, bool is_set) { globals[index] = is_set ? 1 : 0; };
  const int points = position.board().points();
  const float limit = static_cast<float>(points) + kKomiMargin;
  const float komi = std::clamp(bonus_of_mover(position, options), -limit, limit);
  globals[global::kKomi] = komi / kKomiScale;
  if (position.is_last_phase()) globals[global::kKomiParity] = komi_parity(komi, points);
  flag(global::kSuperko, rules.ko != KoRule::kSimple);
  if (rules.ko != KoRule::kSimple)
    globals[global::kSuperkoKind] = rules.ko == KoRule::kPositional ? 0.5F : -0.5F;
  flag(global::kSuicide, rules.allows_suicide);
  flag(global::kTerritory, rules.scoring == Scoring::kTerritory);
  flag(global::kSekiTax, rules.tax != Tax::kNone);
  flag(global::kGroupTax, rules.tax == Tax::kAll);
  flag(global::kCleanup, position.phase() != Phase::kMain);
  flag(global::kSecondCleanup, position.phase() == Phase::kSecondCleanup);
  flag(global::kHasAdvantage, options.playout_doubling_advantage != 0);
  globals[global::kAdvantage] = options.playout_doubling_advantage / 2;
  flag(global::kButton, position.is_button_available());
}

/// Before the areas are known, so without the passing hack.
bool hides_game_end(const Position& position, const FeatureOptions& options) {
  return position.pass_would_end_game() &&
         (options.is_conservative_pass || position.pass_would_be_friendly());
}

int moves_shown(const Position& position, const FeatureOptions& options) {
  const int most = position.status() == Status::kPlaying ? Position::kRecentMoves : 1;
  return std::clamp(options.max_history, 0, std::min(most, position.recent_moves()));
}

/// Brings the chains of the board from `age` moves ago one move forward, which costs far less than finding
/// them.
void advance(Chains& chains, const Position& position, int age) {
  const Board& next = position.board_before(age - 1);
  const Color player = age % 2 == 0 ? position.to_move() : opponent(position.to_move());
  const Bitboard placed = next.cells(player) - position.board_before(age).cells(player);
  if (placed.any()) {
    chains.play(placed.first(), player);
  } else if (next.cells(player) != position.board_before(age).cells(player)) {
    chains.reset(next);  // after a suicide
  }
  chains.set_ko_cell(next.ko_cell());
}

/// Whether the player to move would win if the game were scored now.
bool is_ahead(const Position& position, const FeatureOptions& options, const BoardCount& count) {
  const int lead = position.to_move() == Color::kWhite ? count.white_minus_black : -count.white_minus_black;
  return static_cast<float>(lead) + bonus_of_mover(position, options) > 0;
}

}  // namespace

Features features_of(const Position& position, const FeatureOptions& options) {
  const Board& board = position.board();
  const Color own = position.to_move(), other = opponent(own);
  Features features{.width = board.width(), .height = board.height()};
  Planes planes;

  bool hides_end = hides_game_end(position, options);
  const int boards_back = hides_end ? 0 : std::min(moves_shown(position, options), Position::kEarlierBoards);
  Chains chains(position.board_before(boards_back));
  std::array<Bitboard, Position::kEarlierBoards + 1> ladder_stones;
  Ladders ladders(board.points(), own);
  for (int age = boards_back; age >= 0; --age) {
    ladders.read(chains);
    ladder_stones[age] = ladders.stones();
    if (age == 0) break;
    advance(chains, position, age);
    ladders.forget_disturbed(position.board_before(age), position.board_before(age - 1), chains);
  }
  planes.set(plane::kLadderStart, ladders.starting_moves());

  planes.set(plane::kOwnStone, board.cells(own));
  planes.set(plane::kOtherStone, board.cells(other));
  chains.for_each([&](const Chain& chain, int /*stone*/) {
    if (chain.liberty_count <= 3) planes.set(plane::kOneLiberty + chain.liberty_count - 1, chain.stones);
  });
  planes.set(plane::kKoBan, position.ko_bans());
  planes.set(plane::kRecaptureBlock, position.recapture_blocks());
  planes.set(plane::kOwnCleanupStone, position.stones_at_second_cleanup(own));
  planes.set(plane::kOtherCleanupStone, position.stones_at_second_cleanup(other));

  if (position.is_last_phase()) {
    const BoardCount count = count_board(
        position, chains, position.pass_alive_assumes_suicide() || options.pass_alive_assumes_suicide);
    planes.set(plane::kOwnArea, count.areas[own]);
    planes.set(plane::kOtherArea, count.areas[other]);
    hides_end |=
        options.has_passing_hacks && position.pass_would_end_game() && !is_ahead(position, options, count);
  }

  const int moves = hides_end ? 0 : moves_shown(position, options);
  for (int age = 0; age <= Position::kEarlierBoards; ++age)
    planes.set(plane::kLadder + age, ladder_stones[std::min(age, moves)]);
  for (int age = 1; age <= moves; ++age) {
    if (const int point = position.recent_point(age); point != kPass) {
      planes.set(plane::kLastMove + age - 1, board.cell_of(point));
    } else {
      features.globals[global::kLastMoveIsPass + age - 1] = 1;
    }
  }
  features.globals[global::kPassEndsPhase] = !hides_end && position.pass_would_end_phase() ? 1 : 0;
  describe_rules(position, options, features.globals);
  planes.copy_to(features);
  return features;
}

Key evaluation_key(const Position& position, const FeatureOptions& options) {
  const bool may_end = position.pass_would_end_game();
  return key_of(position.key(), bits_of(bonus_of_mover(position, options)),
                bits_of(options.playout_doubling_advantage), options.max_history > 0,
                may_end && options.is_conservative_pass, may_end && options.has_passing_hacks,
                position.pass_alive_assumes_suicide() || options.pass_alive_assumes_suicide);
}

}  // namespace warpfuse::go
