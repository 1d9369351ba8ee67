#include "go/gtp/player.h"

#include <algorithm>
#include <cmath>

#include "go/gtp/passing.h"

namespace warpfuse::go::gtp {
namespace {

/// For a move that neither the config nor a clock limits.
constexpr double kDefaultSeconds = 5;
constexpr int kPassesOfAnIdleOpponent = 4;
/// Of a move's time. It must fit in what the clock has spared.
constexpr double kCleanupShare = 0.02;
constexpr int64_t kCleanupVisits = 32;

constexpr SearchLimits kNoLimits;

SearchLimits scaled(SearchLimits limits, double factor) {
  const auto scale = [&](int64_t& count) {
    // The root's own evaluation is a visit, and tries no move.
    if (count != kNoLimits.visits)
      count =
          std::max<int64_t>(std::llround(static_cast<double>(count) * factor), std::min<int64_t>(count, 2));
  };
  scale(limits.visits);
  scale(limits.playouts);
  if (limits.seconds != kForever) limits.seconds *= factor;
  return limits;
}

}  // namespace

Player::Player(Engine& engine, const Parameters& parameters, std::seed_seq& seed)
    : engine_(engine), parameters_(parameters), search_(engine), random_(seed) {}

SearchParams Player::params_for(Color player) const {
  SearchParams params = parameters_.search.params;
  // The advantage stays with the engine while it ponders on the other's turn.
  if (params.playout_doubling_advantage != 0 && params.advantaged_player == Color::kNone)
    params.advantaged_player = player;
  return params;
}

SearchLimits Player::limits_for(const GameRecord& game, const Turn& turn) const {
  SearchLimits limits = parameters_.search.limits;
  limits.seconds = std::min(limits.seconds, turn.seconds);
  if (limits.visits == kNoLimits.visits && limits.playouts == kNoLimits.playouts &&
      limits.seconds == kForever)
    limits.seconds = kDefaultSeconds;
  return scaled(limits, outlook_.search_factor(game, turn.player, parameters_.factors));
}

Decision Player::decide(const GameRecord& game, const Turn& turn) {
  outlook_.rewind_to(game.position().turn());
  const SearchRequest request{
      .position = game.position_for(turn.player),
      .params = params_for(turn.player),
      .limits = limits_for(game, turn),
      .avoided = turn.avoided,
      .prunes_useless_moves = game.final_passes_by(opponent(turn.player)) >= kPassesOfAnIdleOpponent};
  search_.start(request);
  for (bool has_ended = false; !has_ended;) {
    has_ended = search_.wait(turn.watch_seconds);
    if (turn.watch && !turn.watch(search_)) search_.stop();
  }

  SearchReport report = report_with_a_move(request);
  const Position& position = request.position;
  outlook_.add(position, report.values);
  if (!turn.must_clean_up && outlook_.should_resign(position, parameters_.resignation))
    return {.resigns = true, .report = std::move(report)};
  const int point = choose_move(report, request.params, position.turn(), position.board().points(), random_);
  return {.point = turn.avoided.empty() ? with_manners(point, game, turn, request) : point,
          .report = std::move(report)};
}

/// A search too short to try any move still has the policy's favourite, once its root has been evaluated.
SearchReport Player::report_with_a_move(SearchRequest request) {
  constexpr ReportOptions kOptions = {.least_moves = 1};
  if (std::optional<SearchReport> report = search_.report(kOptions)) return *std::move(report);
  request.limits = {.visits = 1};
  search_.start(std::move(request));
  search_.wait();
  return search_.report(kOptions).value();
}

int Player::with_manners(int point, const GameRecord& game, const Turn& turn, const SearchRequest& request) {
  const Position& position = request.position;
  const auto report = [&] { return search_.report({.most_moves = 1, .wants_ownership = true}).value(); };
  if (point == kPass)
    return turn.must_clean_up || cleans_up(parameters_, position) ? cleanup_move(request, report()) : kPass;
  const bool answers_pass = game.final_passes() > 0 && game.moves().back().player != turn.player;
  const bool may_pass = answers_pass && !turn.must_clean_up && passes_when_settled(parameters_, position);
  return may_pass && is_settled(position, report()) ? kPass : point;
}

int Player::cleanup_move(SearchRequest request, const SearchReport& report) {
  const Position& position = request.position;
  request.limits = {.visits = kCleanupVisits, .seconds = kCleanupShare * request.limits.seconds};
  request.prunes_useless_moves = false;
  // Apart, so that the main graph survives it, and brief, since even an idle Search takes a share of memory.
  Search search(engine_);
  for (const PointSet& candidates : cleanup_candidates(position, report)) {
    request.avoided.clear();
    for (int point = kPass; point < position.board().points(); ++point)
      if (point == kPass || !candidates[point]) request.avoided.push_back({{position.to_move(), point}});
    search.start(request);
    search.wait();
    const SearchReport trial = search.report({.least_moves = 1}).value();
    for (const MoveReport& move : trial.moves)
      if (move.point != kPass && is_harmless(position, move, report.values)) return move.point;
  }
  return kPass;
}

void Player::ponder(const GameRecord& game) {
  if (!parameters_.ponders || game.final_passes() >= 2) return;
  const Position& position = game.position();
  search_.start({.position = position,
                 .params = params_for(opponent(position.to_move())),
                 .limits = parameters_.pondering});
}

Search& Player::analyse(const Position& position, std::vector<AvoidedMove> avoided) {
  SearchParams params = parameters_.search.params;
  params.wide_root_noise = parameters_.analysis_wide_root_noise;
  params.ignores_history_before_root = parameters_.analysis_ignores_history;
  search_.start({.position = position, .params = params, .avoided = std::move(avoided)});
  return search_;
}

void Player::stop() {
  search_.stop();
  search_.wait();
}

}  // namespace warpfuse::go::gtp
