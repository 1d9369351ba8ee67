#include "go/analysis/query_parser.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "go/analysis/fields.h"
#include "go/config/key_tables.h"
#include "go/config/restrictions.h"
#include "go/rules/query.h"
#include "go/search/ranges.h"

namespace warpfuse::go::analysis {
namespace {

using nlohmann::json;

constexpr int64_t kMaxPriority = int64_t{1} << 62;
/// For a search that would otherwise fall silent for ever. KataGo's example config has the same.
constexpr int64_t kFallbackVisits = 500;
constexpr size_t kMostFieldWarnings = 16;

void read_overrides(Fields& fields, QuerySettings& settings, std::vector<FieldWarning>& warnings) {
  const std::string field = "overrideSettings";
  const json* overrides = fields.find(field);
  if (overrides == nullptr) return;
  if (!overrides->is_object()) refuse(field, *overrides, "an object");
  Config config;
  for (const auto& entry : overrides->items()) {
    const json& value = entry.value();
    config.set(
        {.key = entry.key(), .value = value.is_string() ? value.get<std::string>() : json_text(value)});
  }
  try {
    read_query_settings(config, settings);
  } catch (const ConfigError& error) {
    throw QueryError(field, error.what());
  }
  std::string unused;
  for (const Setting& setting : config.unread()) unused += (unused.empty() ? "" : ", ") + setting.key;
  if (!unused.empty())
    warnings.push_back({field, "These settings have no effect: " + abridged(unused, 1000)});
}

void read_search_fields(Fields& fields, SearchSettings& search) {
  search.limits.visits = fields.integer("maxVisits", 1, kMaxCount).value_or(search.limits.visits);
  for_each_number(search.params, [&]<class T>(const std::string& key, T& number, double least, double most) {
    if (key == "rootFpuReductionMax" || key == "rootPolicyTemperature")
      number = static_cast<T>(fields.number(key, least, most).value_or(number));
  });
}

void read_reply_fields(Fields& fields, ReplyOptions& reply) {
  reply.variation_moves =
      static_cast<int>(fields.integer("analysisPVLen", 1, 1000).value_or(reply.variation_moves));
  reply.has_ownership = fields.flag("includeOwnership").value_or(false);
  reply.has_ownership_deviation = fields.flag("includeOwnershipStdev").value_or(false);
  reply.has_moves_ownership = fields.flag("includeMovesOwnership").value_or(false);
  reply.has_moves_ownership_deviation = fields.flag("includeMovesOwnershipStdev").value_or(false);
  reply.has_policy = fields.flag("includePolicy").value_or(false);
  reply.has_variation_visits = fields.flag("includePVVisits").value_or(false);
  reply.has_no_result = fields.flag("includeNoResultValue").value_or(false);
}

void read_report_times(Fields& fields, Query& query) {
  query.report_interval_seconds =
      fields.number("reportDuringSearchEvery", 0.001, 1e6).value_or(query.report_interval_seconds);
  query.first_report_seconds =
      fields.number("firstReportDuringSearchAfter", 0.001, 1e6).value_or(query.report_interval_seconds);
}

bool is_endless_and_silent(const Query& query) {
  const SearchLimits& limits = query.settings.search.limits;
  const SearchLimits none;
  return limits.visits == none.visits && limits.playouts == none.playouts && limits.seconds == none.seconds &&
         std::isinf(query.report_interval_seconds);
}

/// An entry of avoidMoves or allowMoves.
MoveList move_list_of(const json& entry, const Board& board) {
  Fields fields(entry);
  const std::optional<Color> player = parse_player(fields.required_text("player"));
  if (!player) refuse("player", entry["player"], R"("B" or "W")");
  const std::optional<int64_t> depth = fields.integer("untilDepth", 1, 1'000'000'000);
  if (!depth) throw QueryError("untilDepth", "this field is required");
  MoveList list{.player = *player, .until_depth = static_cast<int>(*depth)};
  const json& names = fields.require("moves");
  if (!names.is_array()) refuse("moves", names, R"(a list like ["C3","pass"])");
  for (const json& name : names) {
    const auto point = name.is_string() ? parse_point(name.get<std::string>(), board) : std::nullopt;
    if (!point) refuse("moves", name, fmt::format("a point of a {}x{} board", board.width(), board.height()));
    list.points.insert(*point);
  }
  return list;
}

std::vector<MoveList> read_move_lists(Fields& fields, const std::string& field, const Board& board) {
  const json* entries = fields.find(field);
  if (entries == nullptr) return {};
  if (!entries->is_array()) refuse(field, *entries, "a list of objects with player, moves and untilDepth");
  std::vector<MoveList> lists;
  try {
    for (const json& entry : *entries) lists.push_back(move_list_of(entry, board));
  } catch (const QueryError& error) {
    throw QueryError(field, fmt::format("entry {}: {}", lists.size(), error.what()));
  }
  return lists;
}

std::vector<AvoidedMove> read_avoided_moves(Fields& fields, const Board& board) {
  const std::vector<MoveList> avoided = read_move_lists(fields, "avoidMoves", board);
  const std::vector<MoveList> allowed = read_move_lists(fields, "allowMoves", board);
  if (!avoided.empty() && !allowed.empty()) throw QueryError("allowMoves", "give it or avoidMoves, not both");

  Restrictions restrictions;
  for (const MoveList& list : avoided) restrictions.avoid(list);
  for (const MoveList& list : allowed) {
    if (!restrictions.allow_only(list, board))
      throw QueryError("allowMoves", "a player may have only one entry");
  }
  return restrictions.avoided();
}

/// The priority of each turn to analyse.
std::map<int64_t, int64_t> read_turns(Fields& fields, int64_t moves) {
  const auto listed = fields.integers("analyzeTurns", 0, moves);
  const auto priority = fields.integer("priority", -kMaxPriority, kMaxPriority);
  const auto priorities = fields.integers("priorities", -kMaxPriority, kMaxPriority);
  if (priorities && priority) throw QueryError("priority", "give it or priorities, not both");
  if (priorities && (!listed || listed->size() != priorities->size()))
    throw QueryError("priorities", "there must be one for each entry of analyzeTurns");

  const std::vector<int64_t> numbers = listed.value_or(std::vector{moves});
  std::map<int64_t, int64_t> turns;
  for (size_t i = 0; i < numbers.size(); ++i)
    turns[numbers[i]] = priorities ? (*priorities)[i] : priority.value_or(0);
  return turns;
}

Game read_game(const json& object, Fields& fields, Conventions conventions) {
  for (const char* field : {"rules", "komi", "whiteHandicapBonus", "boardXSize", "boardYSize",
                            "initialStones", "initialPlayer", "moves"})
    fields.find(field);
  Game game = game_of(object, conventions);
  if (game.moves.size() > kMaxMoves)
    throw QueryError("moves", fmt::format("{} moves are past the limit of {}", game.moves.size(), kMaxMoves));
  return game;
}

}  // namespace

ParsedQuery parse_query(const json& object, const Options& options) {
  ParsedQuery parsed;
  Fields fields(object);
  const auto query = std::make_shared<Query>(Query{
      .id = json_text(fields.required_text("id")), .settings = options.defaults, .cleanup = options.cleanup});
  const Game game = read_game(object, fields, options.conventions);
  read_overrides(fields, query->settings, parsed.warnings);
  read_search_fields(fields, query->settings.search);
  read_reply_fields(fields, query->settings.reply);
  read_report_times(fields, *query);
  if (is_endless_and_silent(*query)) query->settings.search.limits.visits = kFallbackVisits;
  query->avoided = read_avoided_moves(fields, game.start.board());

  const std::map<int64_t, int64_t> priorities = read_turns(fields, std::ssize(game.moves));
  Position position = game.start;
  for (int number = 0; number <= std::ssize(game.moves); ++number) {
    if (number > 0) replay_move(game, number - 1, position, options.cleanup);
    if (priorities.contains(number)) parsed.turns.push_back({query, number, priorities.at(number), position});
  }

  if (parsed.turns.empty()) parsed.warnings.push_back({"analyzeTurns", "It is empty, so no reply follows"});
  for (const std::string& field : fields.unread()) {
    if (!options.warns_of_unknown_fields || parsed.warnings.size() == kMostFieldWarnings) break;
    parsed.warnings.push_back(
        {field, "This field is unknown; warnUnusedFields = false silences this warning"});
  }
  return parsed;
}

}  // namespace warpfuse::go::analysis
