#include "go/rules/query.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "go/rules/spelling.h"

namespace warpfuse::go {
namespace {

using nlohmann::json;

/// Gives the field's value to `read`, and blames the field for what that throws.
template <class Read>
auto read_field(const json& query, const char* field, Read read) {
  const auto found = query.find(field);
  if (found == query.end()) throw QueryError(field, "this field is required");
  try {
    return read(*found);
  } catch (const ConfigError& error) {
    throw QueryError(field, error.what());
  }
}

const std::string& text_of(const json& value) {
  if (!value.is_string()) throw ConfigError(fmt::format("{} is not a string", shown(value)));
  return value.get_ref<const std::string&>();
}

float komi_of(const json& value) {
  if (!value.is_number()) throw ConfigError(fmt::format("a komi of {} is not a number", shown(value)));
  return checked_komi(value.get<double>());
}

int side_of(const json& value) {
  if (!value.is_number_integer() || value.get<int64_t>() < kMinSide || value.get<int64_t>() > kMaxSide)
    throw ConfigError(
        fmt::format("{} is not a whole number from {} to {}", shown(value), kMinSide, kMaxSide));
  return value.get<int>();
}

Color player_of(const json& value) {
  if (const auto player = parse_player(text_of(value))) return *player;
  throw ConfigError(fmt::format(R"({} is not a player; use "B" or "W")", shown(value)));
}

std::vector<Move> moves_of(const json& list, const Board& board, bool allows_pass) {
  if (!list.is_array())
    throw ConfigError(fmt::format(R"({} is not a list like [["B","Q4"],["W","C4"]])", shown(list)));
  std::vector<Move> moves;
  for (const json& pair : list) {
    if (!pair.is_array() || pair.size() != 2)
      throw ConfigError(
          fmt::format(R"(entry {} is {}, not a pair like ["B","Q4"])", moves.size(), shown(pair)));
    const auto point = parse_point(text_of(pair[1]), board);
    if (!point || (*point == kPass && !allows_pass))
      throw ConfigError(fmt::format("entry {} has {}, which is not a point of a {}x{} board", moves.size(),
                                    shown(pair[1]), board.width(), board.height()));
    moves.push_back({player_of(pair[0]), *point});
  }
  return moves;
}

Rules rules_of_object(const json& object) {
  Rules rules;
  for (const auto& entry : object.items()) {
    const json& value = entry.value();
    if (entry.key() != "komi")
      set_rule(rules, entry.key(), value.is_string() ? text_of(value) : shown(value));
  }
  if (!object.contains("tax")) rules.tax = usual_tax(rules);
  rules.komi = object.contains("komi") ? komi_of(object["komi"]) : usual_komi(rules);
  return rules;
}

}  // namespace

Rules rules_of(const json& value) {
  if (value.is_object()) return rules_of_object(value);
  if (!value.is_string())
    throw ConfigError(fmt::format(R"({} is neither a name such as "chinese" nor an object)", shown(value)));
  return rules_of_text(text_of(value));
}

Rules rules_of_text(std::string_view text) {
  return trimmed(text).starts_with('{') ? rules_of_object(parse_json_object(text, "the text", "rules"))
                                        : parse_rules(text);
}

Game game_of(const json& query, Conventions conventions) {
  const int width = read_field(query, "boardXSize", side_of),
            height = read_field(query, "boardYSize", side_of);
  Board board(width, height);
  if (query.contains("initialStones")) {
    board = read_field(query, "initialStones",
                       [&](const json& list) { return Board(width, height, moves_of(list, board, false)); });
  }
  std::vector<Move> moves =
      read_field(query, "moves", [&](const json& list) { return moves_of(list, board, true); });

  Rules rules = read_field(query, "rules", rules_of);
  if (query.contains("komi")) rules.komi = read_field(query, "komi", komi_of);
  if (const char* field = "whiteHandicapBonus"; query.contains(field))
    read_field(query, field, [&](const json& value) { set_rule(rules, field, text_of(value)); });

  Position start(board, rules, Color::kBlack, conventions);
  if (query.contains("initialPlayer")) {
    start.set_to_move(read_field(query, "initialPlayer", player_of));
  } else if (!moves.empty()) {
    start.set_to_move(moves.front().player);
  } else if (start.handicap() > 0) {
    start.set_to_move(Color::kWhite);
  }
  return {std::move(start), std::move(moves)};
}

void replay_move(const Game& game, size_t index, Position& position, Cleanup cleanup) {
  const auto [player, point] = game.moves.at(index);
  position.set_to_move(player);
  if (!position.is_playable(point))
    throw QueryError("moves", fmt::format("Illegal move {}: {}", index, point_name(point, position.board())));
  position.play(point, cleanup);
}

Position position_of(const json& query, Conventions conventions, Cleanup cleanup) {
  const Game game = game_of(query, conventions);
  Position position = game.start;
  for (size_t index = 0; index < game.moves.size(); ++index) replay_move(game, index, position, cleanup);
  return position;
}

}  // namespace warpfuse::go
