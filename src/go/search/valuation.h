// How a node's values follow from its own and its children's.
#pragma once

#include <array>

#include "go/search/graph.h"
#include "go/search/utility.h"

namespace warpfuse::go {

class Valuation {
 public:
  Valuation() = default;
  Valuation(const SearchParams& params, const Utility& utility);

  const Utility& utility() const { return utility_; }

  /// Gives a node its first visit.
  void set_own(Node& node, const Outcome& outcome, double weight) const;
  /// For a visit that could go no further.
  static void repeat_own(Node& node);
  /// Works out `all`, and tells the node's bias how far off its evaluation was.
  void update(Node& node);

 private:
  struct Child {
    const Tally* tally;
    /// For the player who chooses.
    double utility;
    double weight;
    double prior;
  };

  void prune_noise();
  void favour_good_children();
  double bias_of(Node& node, double children_utility, double children_weight) const;

  static constexpr int kStepsPerDeviation = 16;
  static constexpr int kMostDeviations = 16;

  SearchParams params_;
  Utility utility_;
  /// By how many deviations a child is better than the mean.
  std::array<float, 2 * kMostDeviations * kStepsPerDeviation + 2> favours_{};
  std::vector<Child> children_;
};

}  // namespace warpfuse::go
