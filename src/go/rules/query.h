// The game that a query of KataGo's analysis protocol describes.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "warpfuse/go/position.h"

namespace warpfuse::go {

/// Its message starts with the field's name.
class QueryError : public ConfigError {
 public:
  QueryError(const std::string& field, const std::string& problem)
      : ConfigError(field + ": " + problem), field_(field) {}

  const std::string& field() const { return field_; }

 private:
  std::string field_;
};

struct Game {
  Position start;
  std::vector<Move> moves;
};

/// An object, a string that holds one, or what parse_rules takes. Throws ConfigError.
Rules rules_of(const nlohmann::json& value);
/// The same for a string.
Rules rules_of_text(std::string_view text);

/// Reads rules, komi, whiteHandicapBonus, boardXSize, boardYSize, initialStones, initialPlayer and moves, and
/// ignores other fields. Throws QueryError.
Game game_of(const nlohmann::json& query, Conventions conventions = {});

/// Plays game.moves[index], even out of turn or against the ko or suicide rule. Throws a QueryError with the
/// words "Illegal move" if the stone cannot be placed.
void replay_move(const Game& game, size_t index, Position& position, Cleanup cleanup = Cleanup::kPlayed);

/// After all of the query's moves. Throws QueryError.
Position position_of(const nlohmann::json& query, Conventions conventions = {},
                     Cleanup cleanup = Cleanup::kPlayed);

}  // namespace warpfuse::go
