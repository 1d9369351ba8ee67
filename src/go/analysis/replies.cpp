#include "go/analysis/replies.h"

#include <algorithm>
#include <span>

#include "base/digest.h"
#include "go/analysis/json_writer.h"
#include "go/config/reporting.h"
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

JsonWriter opened_reply(const Turn& turn, bool is_during_search) {
  JsonWriter json;
  json.open('{');
  json.key("id").verbatim(turn.query->id);
  json.key("turnNumber").integer(turn.number);
  json.key("isDuringSearch").flag(is_during_search);
  return json;
}

class ResultWriter {
 public:
  ResultWriter(const Turn& turn, bool is_during_search)
      : turn_(turn),
        options_(turn.query->settings.reply),
        view_(options_.perspective, turn.position.to_move()),
        json_(opened_reply(turn, is_during_search)) {}

  std::string write(const SearchReport& report) {
    int order = 0;
    write_list("moveInfos", report.moves, [&](const MoveReport& move) { write_move(move, order++); });
    write_root(report);
    if (options_.has_policy) write_list("policy", report.policy, [&](float prior) { json_.number(prior); });
    if (options_.has_ownership) write_map("ownership", report.white_ownership, view_.sign());
    if (options_.has_ownership_deviation) write_map("ownershipStdev", report.ownership_deviation, 1);
    json_.close('}');
    return json_.take();
  }

 private:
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
    json_.key("winrate").number(view_.winrate(values));
    json_.key("scoreLead").number(view_.sign() * values.lead);
    json_.key("scoreSelfplay").number(view_.sign() * values.score);
    json_.key("scoreStdev").number(values.score_deviation);
    json_.key("utility").number(view_.sign() * values.utility);
  }

  void write_variation(const MoveReport& move) {
    const std::span<const VariationStep> steps =
        shown_steps(turn_.position, turn_.query->cleanup, move.variation);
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
    json_.key("scoreMean").number(view_.sign() * move.values.lead);
    json_.key("lcb").number(view_.winrate_bound(move));
    json_.key("utilityLcb").number(view_.utility_bound(move));
    if (options_.has_no_result) json_.key("noResultValue").number(move.values.no_result);
    if (move.symmetry_of) {
      json_.key("isSymmetryOf");
      write_point(*move.symmetry_of);
    }
    write_variation(move);
    if (options_.has_moves_ownership) write_map("ownership", move.white_ownership, view_.sign());
    if (options_.has_moves_ownership_deviation) write_map("ownershipStdev", move.ownership_deviation, 1);
    json_.close('}');
  }

  void write_root(const SearchReport& report) {
    json_.key("rootInfo").open('{');
    json_.key("currentPlayer").word(turn_.position.to_move() == Color::kBlack ? "B" : "W");
    json_.key("visits").integer(report.visits);
    json_.key("weight").number(report.weight);
    write_values(report.values);
    json_.key("rawWinrate").number(view_.winrate(report.raw));
    json_.key("rawLead").number(view_.sign() * report.raw.lead);
    json_.key("rawScoreSelfplay").number(view_.sign() * report.raw.score);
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
  Viewpoint view_;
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
