// Which move a descent takes: the one with the most utility plus reason to explore.
#pragma once

#include <random>

#include "go/search/root.h"
#include "go/search/utility.h"

namespace warpfuse::go {

/// A move's reason to explore is this, times its prior, over 1 plus its weight.
double exploration_scale(const SearchParams& params, const Node& node, double children_weight);

struct Selector {
  /// An index into the node's moves, or -1 if none is allowed. It may lie beyond the node's edges.
  int choose(const Node& node, int depth) const;

  const SearchParams& params;
  const Utility& utility;
  const AvoidedMoves& avoided;
  const Root& root;
  std::mt19937_64& random;
};

}  // namespace warpfuse::go
