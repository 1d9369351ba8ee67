// Which move a descent takes: the one with the most utility plus reason to explore.
#pragma once

#include <random>

#include "go/search/root.h"
#include "go/search/utility.h"

namespace warpfuse::go {

/// A move's reason to explore is this, times its prior, over 1 plus its weight.
double exploration_scale(const SearchParams& params, const Node& node, double children_weight);

/// For the descents of one wave. Between two of them little changes but the virtual losses along the first's
/// path, so it keeps the merits of the moves at each node of that path, and works out only the one it chose.
class Selector {
 public:
  Selector(const SearchParams& params, const Utility& utility, const AvoidedMoves& avoided, const Root& root,
           std::mt19937_64& random)
      : params_(params), utility_(utility), avoided_(avoided), root_(root), random_(random) {}

  /// An index into the node's moves, or -1 if none is allowed. It may lie beyond the node's edges.
  int choose(const Node& node, int depth);
  /// For when values have changed.
  void forget();

 private:
  struct Ranking {
    const Node* node = nullptr;
    double exploration_scale = 0;
    double tried_prior = 0;
    double untried_utility = 0;
    int tried = 0;
    int chosen = -1;
    /// Of the untried moves only the likeliest can be the best, so they end with it.
    std::vector<double> merits;
  };

  double merit(const Ranking& ranking, int move, int depth);

  const SearchParams& params_;
  const Utility& utility_;
  const AvoidedMoves& avoided_;
  const Root& root_;
  std::mt19937_64& random_;
  /// By depth.
  std::vector<Ranking> rankings_;
};

}  // namespace warpfuse::go
