#pragma once

#include <nlohmann/json_fwd.hpp>

#include "go/analysis/turn.h"

namespace warpfuse::go::analysis {

/// It bounds the memory that one line can ask for.
inline constexpr int kMaxMoves = 10000;

struct FieldWarning {
  std::string field;
  std::string message;
};

struct ParsedQuery {
  /// By number, each once.
  std::vector<Turn> turns;
  std::vector<FieldWarning> warnings;
};

/// Throws QueryError.
ParsedQuery parse_query(const nlohmann::json& object, const Options& options);

}  // namespace warpfuse::go::analysis
