#pragma once

#include <limits>
#include <memory>

#include "go/analysis/options.h"

namespace warpfuse::go::analysis {

/// What all turns of a query share.
struct Query {
  /// As JSON, in its quotes.
  std::string id;
  QuerySettings settings;
  Cleanup cleanup = Cleanup::kPostponed;
  std::vector<AvoidedMove> avoided;
  double first_report_seconds = std::numeric_limits<double>::infinity();
  double report_interval_seconds = std::numeric_limits<double>::infinity();
};

/// A position to search, which gets exactly one final reply.
struct Turn {
  std::shared_ptr<const Query> query;
  /// How many of the query's moves lead to it.
  int number = 0;
  int64_t priority = 0;
  Position position;
};

}  // namespace warpfuse::go::analysis
