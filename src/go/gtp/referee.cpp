#include "go/gtp/referee.h"

namespace warpfuse::go::gtp {
namespace {

/// Ownership is an average over the graph and settles early. Few descents keep that graph narrow and deep.
constexpr SearchLimits kLimits = {.visits = 200, .seconds = 10};
constexpr SearchParams kParams = {.descents = 8, .ignores_history_before_root = true};

bool has_ended(const GameRecord& game) {
  return game.position().status() == Status::kScored || game.position().status() == Status::kPastPhaseEnd ||
         game.final_passes() >= 2;
}

/// With the final passes taken back, and under rules in which passing does not bring dead stones to life.
Position position_to_play_out(GameRecord game) {
  game.undo(game.final_passes());
  Rules rules = game.rules();
  rules.allows_friendly_pass = rules.scoring == Scoring::kArea;
  game.set_rules(rules);
  return game.position();
}

}  // namespace

const Judgement& Referee::judgement_of(const GameRecord& game) {
  const Position& position = game.position();
  if (judged_ != position.key()) {
    judgement_ = is_scored_strictly(position) ? judge_strictly(position) : judge_by_search(game);
    judged_ = position.key();
  }
  return judgement_;
}

std::string Referee::result_of(const GameRecord& game) {
  if (game.position().status() == Status::kNoResult) return "Void";
  return has_ended(game) ? score_text(judgement_of(game).white_minus_black) : "";
}

Judgement Referee::judge_by_search(const GameRecord& game) const {
  Search search(engine_);
  search.start({.position = position_to_play_out(game), .params = kParams, .limits = kLimits});
  search.wait();
  const SearchReport report = search.report({.most_moves = 1, .wants_ownership = true}).value();
  Judgement judgement = judge(game.position(), report.white_ownership);
  if (!has_ended(game)) judgement.white_minus_black = possible_score(game.position(), report.values.lead);
  return judgement;
}

}  // namespace warpfuse::go::gtp
