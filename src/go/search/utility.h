// What an outcome is worth to White.
#pragma once

#include "go/search/net_output.h"
#include "warpfuse/go/search_params.h"

namespace warpfuse::go {

/// The mean of 2 atan(x) / pi, where x is normal.
double expected_saturation(double mean, double deviation);

/// A win counts, and so does the score: with diminishing returns away from zero, and away from what the root
/// expects.
class Utility {
 public:
  Utility() = default;
  Utility(const SearchParams& params, int points, double expected_score);

  double of(const Outcome& outcome) const {
    return params_.win_utility * outcome.win_minus_loss +
           params_.no_result_utility_for_white * outcome.no_result +
           of_score(outcome.score, outcome.score_deviation());
  }
  /// What so many more `points` would add.
  double gain(const Outcome& outcome, double points) const;
  /// No utility is further from 0.
  double radius() const {
    return params_.win_utility + params_.static_score_utility + params_.dynamic_score_utility;
  }

  /// How many visits an evaluation counts for: more if the network is sure of it.
  double weight_of(const NetOutput& output) const;

 private:
  double of_score(double mean, double deviation) const;

  SearchParams params_;
  double centre_ = 0;
  double static_scale_ = 1;
  double dynamic_scale_ = 1;
};

}  // namespace warpfuse::go
