#include "go/analysis/replies.h"

#include <algorithm>
#include <span>

#include "base/digest.h"
#include "go/analysis/json_writer.h"
#include "warpfuse/go/symmetry.h"

namespace warpfuse::go::analysis {
namespace {

/// Of the stones, the ko and the player to move.
std::string position_hash(const Position& position, int symmetry) {
  const Board& board = position.board();
  const auto place = [&](int point) {
    return transformed_point(point, board.width(), board.height(), symmetry);
  };
  std::string text(board.points(), ' ');
  for (int point = 0; point < board.points(); ++point)
    text[place(point)] = static_cast<char>(board.at(point));
  if (board.ko_cell() != kNoCell) text[place(board.point_of(board.ko_cell()))] = 'k';
  text += static_cast<char>(transposes(symmetry) ? board.height() : board.width());
  text += static_cast<char>(position.to_move());
  std::string hash = digest(text);
  std::ranges::transform(hash, hash.begin(), [](unsigned char c) { return std::toupper(c); });
  return hash;
}

std::string symmetric_hash(const Position& position) {
  std::string least = position_hash(position, 0);
  for (int symmetry = 1; symmetry < kSymmetries; ++symmetry)
    least = std::min(least, position_hash(position, symmetry));
  return least;
}

/// People know nothing of cleanup phases, so where these are postponed a variation stops as one begins.
std::span<const VariationStep> shown_steps(const Turn& turn, std::span<const VariationStep> steps) {
  if (turn.query->cleanup == Cleanup::kPlayed || turn.position.is_last_phase() ||
      std::ranges::count(steps, kPass, &VariationStep::point) == 0)
    return steps;
  Position position = turn.position;
  size_t count = 0;
  while (count < steps.size() && position.phase() == turn.position.phase() &&
         position.is_playable(steps[count].point))
    position.play(steps[count++].point);
  return steps.first(count);
}

JsonWriter opened_reply(const Turn& turn, bool is_during_search) {
  JsonWriter json;
  json.open('{');
  json.key("id").verbatim(turn.query->id);
  json.key("turnNumber").integer(turn.number);
  json.key("isDuringSearch").flag(is_during_search);
  return json;
}

double sign_of(Color player) { return player == Color::kWhite ? 1 : -1; }

class ResultWriter {
 public:
  ResultWriter(const Turn& turn, bool is_during_search)
      : turn_(turn),
        options_(turn.query->settings.reply),
        sign_(sign_of(options_.perspective == Color::kNone ? turn.position.to_move() : options_.perspective)),
        json_(opened_reply(turn, is_during_search)) {}

  std::string write(const SearchReport& report) {
    int order = 0;
    write_list("moveInfos", report.moves, [&](const MoveReport& move) { write_move(move, order++); });
    write_root(report);
    if (options_.has_policy) write_list("policy", report.policy, [&](float prior) { json_.number(prior); });
    if (options_.has_ownership) write_map("ownership", report.white_ownership, sign_);
    if (options_.has_ownership_deviation) write_map("ownershipStdev", report.ownership_deviation, 1);
    json_.close('}');
    return json_.take();
  }

 private:
  double winrate_of(const SearchValues& values) const { return (1 + sign_ * values.win_minus_loss) / 2; }
  void write_point(int point) { json_.word(point_name(point, turn_.position.board())); }

  template <class List, class Write>
  void write_list(std::string_view key, const List& list, Write write_entry) {
    json_.key(key).open('[');
    for (const auto& entry : list) write_entry(entry);
    json_.close(']');
  }

  /// To six decimals, as KataGo's are.
  void write_map(std::string_view key, const std::vector<float>& values, double sign) {
    write_list(key, values, [&](float value) { json_.number(std::round(sign * value * 1e6) / 1e6); });
  }

  void write_values(const SearchValues& values) {
    json_.key("winrate").number(winrate_of(values));
    json_.key("scoreLead").number(sign_ * values.lead);
    json_.key("scoreSelfplay").number(sign_ * values.score);
    json_.key("scoreStdev").number(values.score_deviation);
    json_.key("utility").number(sign_ * values.utility);
  }

  void write_variation(const MoveReport& move) {
    const std::span<const VariationStep> steps = shown_steps(turn_, move.variation);
    write_list("pv", steps, [&](const VariationStep& step) { write_point(step.point); });
    if (!options_.has_variation_visits) return;
    write_list("pvVisits", steps, [&](const VariationStep& step) { json_.integer(step.visits); });
    write_list("pvEdgeVisits", steps, [&](const VariationStep& step) { json_.integer(step.edge_visits); });
  }

  void write_move(const MoveReport& move, int order) {
    json_.open('{');
    json_.key("move");
    write_point(move.point);
    json_.key("order").integer(order);
    json_.key("visits").integer(move.visits);
    json_.key("edgeVisits").integer(move.edge_visits);
    json_.key("weight").number(move.weight);
    json_.key("edgeWeight").number(move.edge_weight);
    json_.key("playSelectionValue").number(move.play_weight);
    json_.key("prior").number(move.prior);
    write_values(move.values);
    json_.key("scoreMean").number(sign_ * move.values.lead);
    // A bound errs against the player to move, whoever the values are for.
    const double caution = sign_ * sign_of(turn_.position.to_move());
    json_.key("lcb").number(winrate_of(move.values) - caution * move.winrate_radius);
    json_.key("utilityLcb").number(sign_ * move.values.utility - caution * move.utility_radius);
    if (options_.has_no_result) json_.key("noResultValue").number(move.values.no_result);
    if (move.symmetry_of) {
      json_.key("isSymmetryOf");
      write_point(*move.symmetry_of);
    }
    write_variation(move);
    if (options_.has_moves_ownership) write_map("ownership", move.white_ownership, sign_);
    if (options_.has_moves_ownership_deviation) write_map("ownershipStdev", move.ownership_deviation, 1);
    json_.close('}');
  }

  void write_root(const SearchReport& report) {
    json_.key("rootInfo").open('{');
    json_.key("currentPlayer").word(turn_.position.to_move() == Color::kBlack ? "B" : "W");
    json_.key("visits").integer(report.visits);
    json_.key("weight").number(report.weight);
    write_values(report.values);
    json_.key("rawWinrate").number(winrate_of(report.raw));
    json_.key("rawLead").number(sign_ * report.raw.lead);
    json_.key("rawScoreSelfplay").number(sign_ * report.raw.score);
    json_.key("rawScoreSelfplayStdev").number(report.raw.score_deviation);
    json_.key("rawNoResultProb").number(report.raw.no_result);
    json_.key("rawStWrError").number(report.raw_value_error / 2);
    json_.key("rawStScoreError").number(report.raw_score_error);
    json_.key("rawVarTimeLeft").number(report.raw_variance_time);
    json_.key("thisHash").word(position_hash(turn_.position, 0));
    json_.key("symHash").word(symmetric_hash(turn_.position));
    json_.close('}');
  }

  const Turn& turn_;
  const ReplyOptions& options_;
  /// Turns a value for White into one for the chosen side.
  double sign_;
  JsonWriter json_;
};

}  // namespace

ReportOptions report_options_for(const ReplyOptions& reply) {
  return {.variation_moves = reply.variation_moves + 1,
          .wants_ownership = reply.has_ownership || reply.has_ownership_deviation,
          .wants_moves_ownership = reply.has_moves_ownership || reply.has_moves_ownership_deviation};
}

std::string result_reply(const Turn& turn, const SearchReport& report, bool is_during_search) {
  return ResultWriter(turn, is_during_search).write(report);
}

std::string no_results_reply(const Turn& turn) {
  JsonWriter json = opened_reply(turn, false);
  json.key("noResults").flag(true);
  json.close('}');
  return json.take();
}

}  // namespace warpfuse::go::analysis
