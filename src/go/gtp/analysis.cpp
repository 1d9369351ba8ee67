#include "go/gtp/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/json_text.h"
#include "base/text.h"
#include "go/config/reporting.h"
#include "go/config/restrictions.h"

namespace warpfuse::go::gtp {
namespace {

constexpr int kMaxArgument = 1'000'000'000;

constexpr std::array<std::pair<std::string_view, bool AnalysisRequest::*>, 8> kSwitches = {{
    {"rootInfo", &AnalysisRequest::shows_root},
    {"ownership", &AnalysisRequest::shows_ownership},
    {"ownershipStdev", &AnalysisRequest::shows_ownership_deviation},
    {"movesOwnership", &AnalysisRequest::shows_moves_ownership},
    {"movesOwnershipStdev", &AnalysisRequest::shows_moves_ownership_deviation},
    {"pvVisits", &AnalysisRequest::shows_variation_visits},
    {"pvEdgeVisits", &AnalysisRequest::shows_variation_edge_visits},
    {"noResultValue", &AnalysisRequest::shows_no_result},
}};

/// An interval of 0 would leave no time for the search.
double interval_of(Arguments& arguments) {
  return std::max(arguments.number("the interval", 0, kMaxArgument), 1.0) / 100;
}

/// "PLAYER VERTEX,VERTEX,... DEPTH".
MoveList move_list_of(Arguments& arguments, const Board& board) {
  MoveList list{.player = arguments.player()};
  for (const std::string& vertex : split(arguments.word("the list of vertices"), ','))
    if (!vertex.empty()) list.points.insert(vertex_of(vertex, board));
  list.until_depth = static_cast<int>(arguments.integer("the depth", 1, kMaxArgument));
  return list;
}

class InfoWriter {
 public:
  InfoWriter(const AnalysisRequest& request, const Position& root, Cleanup cleanup, Color perspective)
      : request_(request), root_(root), cleanup_(cleanup), view_(perspective, request.player) {}

  std::string line(const SearchReport& report) && {
    int order = 0;
    for (const MoveReport& move : report.moves) add_move(move, order++);
    if (request_.shows_root) add_root(report);
    if (request_.shows_ownership) add_array("ownership", report.white_ownership, view_.sign());
    if (request_.shows_ownership_deviation) add_array("ownershipStdev", report.ownership_deviation, 1);
    return text_.substr(1);
  }

 private:
  void add(std::string_view word) { (text_ += ' ') += word; }
  void add_count(std::string_view key, int64_t count) { add(fmt::format("{} {}", key, count)); }
  /// With no exponent, since Sabaki's patterns take only digits, a point and a sign.
  void add_real(std::string_view key, double value) { add(fmt::format("{} {:.6f}", key, value)); }
  void add_basis_points(std::string_view key, double share) {
    add_count(key, std::lround(10'000 * std::clamp(share, 0.0, 1.0)));
  }
  void add_array(std::string_view key, const std::vector<float>& values, double sign) {
    add(key);
    for (const float value : values) add(fmt::format("{:.4f}", sign * value));
  }

  void add_values(const SearchValues& values) {
    add_real("utility", view_.sign() * values.utility);
    add_real("winrate", view_.winrate(values));
    add_real("scoreMean", view_.sign() * values.lead);
    add_real("scoreStdev", values.score_deviation);
    add_real("scoreLead", view_.sign() * values.lead);
    add_real("scoreSelfplay", view_.sign() * values.score);
  }

  void add_move(const MoveReport& move, int order) {
    add("info move " + point_name(move.point, root_.board()));
    add_count("visits", move.visits);
    if (request_.dialect == Dialect::kLeelaZero) {
      add_basis_points("winrate", view_.winrate(move.values));
      add_basis_points("prior", move.prior);
      add_basis_points("lcb", view_.winrate_bound(move));
    } else {
      add_count("edgeVisits", move.edge_visits);
      add_values(move.values);
      if (request_.shows_no_result) add_real("noResultValue", move.values.no_result);
      add_real("prior", move.prior);
      add_real("lcb", view_.winrate_bound(move));
      add_real("utilityLcb", view_.utility_bound(move));
      add_real("weight", move.weight);
      if (move.symmetry_of) add("isSymmetryOf " + point_name(*move.symmetry_of, root_.board()));
    }
    add_count("order", order);
    add_variation(shown_steps(root_, cleanup_, move.variation));
    if (request_.shows_moves_ownership) add_array("movesOwnership", move.white_ownership, view_.sign());
    if (request_.shows_moves_ownership_deviation)
      add_array("movesOwnershipStdev", move.ownership_deviation, 1);
  }

  void add_variation(std::span<const VariationStep> steps) {
    add("pv");
    for (const VariationStep& step : steps) add(point_name(step.point, root_.board()));
    const auto add_visits = [&](std::string_view key, int64_t VariationStep::*visits) {
      add(key);
      for (const VariationStep& step : steps) add(std::to_string(step.*visits));
    };
    if (request_.shows_variation_visits) add_visits("pvVisits", &VariationStep::visits);
    if (request_.shows_variation_edge_visits) add_visits("pvEdgeVisits", &VariationStep::edge_visits);
  }

  void add_root(const SearchReport& report) {
    add_count("rootInfo visits", report.visits);
    add_values(report.values);
    add_real("weight", report.weight);
    add_real("rawStWrError", report.raw_value_error);
    add_real("rawStScoreError", report.raw_score_error);
    add_real("rawVarTimeLeft", report.raw_variance_time);
  }

  const AnalysisRequest& request_;
  const Position& root_;
  Cleanup cleanup_;
  Viewpoint view_;
  std::string text_;
};

}  // namespace

AnalysisRequest parse_analysis(Arguments& arguments, Dialect dialect, const Position& position) {
  AnalysisRequest request{.dialect = dialect, .player = position.to_move()};
  if (parse_player(arguments.peek())) request.player = arguments.player();
  if (real_number(arguments.peek())) request.interval_seconds = interval_of(arguments);
  Restrictions restrictions;
  while (arguments.left() > 0) {
    const std::string key = arguments.word("a key");
    const auto* found =
        std::ranges::find_if(kSwitches, [&](const auto& entry) { return entry.first == key; });
    if (key == "interval") {
      request.interval_seconds = interval_of(arguments);
    } else if (key == "minmoves" || key == "maxmoves") {
      (key == "minmoves" ? request.least_moves : request.most_moves) =
          std::min<int>(arguments.integer(key, 0, kMaxArgument), kMaxPoints + 1);
    } else if (key == "avoid") {
      restrictions.avoid(move_list_of(arguments, position.board()));
    } else if (key == "allow") {
      if (!restrictions.allow_only(move_list_of(arguments, position.board()), position.board()))
        throw ConfigError("syntax error: give each player one 'allow', with all its vertices");
    } else if (found != kSwitches.end() && (dialect == Dialect::kKataGo || key.starts_with("pv"))) {
      request.*found->second = arguments.flag(key);
    } else {
      throw ConfigError(fmt::format("syntax error: this command has no option '{}'", abridged(key)));
    }
  }
  request.avoided = restrictions.avoided();
  return request;
}

ReportOptions report_options(const AnalysisRequest& request, int variation_moves) {
  return {.most_moves = request.most_moves,
          .least_moves = std::min(request.least_moves, request.most_moves),
          .variation_moves = variation_moves,
          .wants_ownership = request.shows_ownership || request.shows_ownership_deviation,
          .wants_moves_ownership = request.shows_moves_ownership || request.shows_moves_ownership_deviation};
}

std::string info_line(const SearchReport& report, const AnalysisRequest& request, const Position& root,
                      Cleanup cleanup, Color perspective) {
  return report.moves.empty() ? "" : InfoWriter(request, root, cleanup, perspective).line(report);
}

}  // namespace warpfuse::go::gtp
