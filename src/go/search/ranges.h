// What the settings of a search and its engine may be, for the library and for every front end.
#pragma once

#include <cstdint>

#include "warpfuse/go/search_params.h"

namespace warpfuse::go {

inline constexpr int64_t kLeastMemoryBytes = 4 << 20;

/// Calls `visit(key, member, least, most)` for each number in a SearchParams, with KataGo's key and range.
template <class Params, class Visit>
void for_each_number(Params& params, Visit visit) {
  visit("numSearchThreads", params.descents, 0, kMaxDescents);
  visit("numVirtualLossesPerThread", params.virtual_loss, 0.01, 1000);
  visit("winLossUtilityFactor", params.win_utility, 0, 1);
  visit("staticScoreUtilityFactor", params.static_score_utility, 0, 1);
  visit("dynamicScoreUtilityFactor", params.dynamic_score_utility, 0, 1);
  visit("dynamicScoreCenterZeroWeight", params.score_centre_zero_weight, 0, 1);
  visit("dynamicScoreCenterScale", params.score_centre_scale, 0.2, 5);
  visit("noResultUtilityForWhite", params.no_result_utility_for_white, -1, 1);
  visit("drawEquivalentWinsForWhite", params.draw_value_for_white, 0, 1);
  visit("cpuctExploration", params.exploration, 0, 10);
  visit("cpuctExplorationLog", params.exploration_log, 0, 10);
  visit("cpuctExplorationBase", params.exploration_base, 10, 100000);
  visit("cpuctUtilityStdevPrior", params.deviation_prior, 1e-8, 10);
  visit("cpuctUtilityStdevPriorWeight", params.deviation_prior_weight, 0, 100);
  visit("cpuctUtilityStdevScale", params.deviation_scale, 0, 1);
  visit("fpuReductionMax", params.first_play_reduction, 0, 2);
  visit("rootFpuReductionMax", params.root_first_play_reduction, 0, 2);
  visit("fpuParentWeightByVisitedPolicyPow", params.first_play_policy_power, 0, 5);
  visit("valueWeightExponent", params.value_weight_exponent, 0, 1);
  visit("noisePruneUtilityScale", params.noise_utility_scale, 0.001, 10);
  visit("uncertaintyCoeff", params.uncertainty_coefficient, 0.0001, 1);
  visit("uncertaintyExponent", params.uncertainty_exponent, 0, 2);
  visit("uncertaintyMaxWeight", params.uncertainty_max_weight, 1, 100);
  visit("subtreeValueBiasFactor", params.bias_factor, 0, 1);
  visit("subtreeValueBiasWeightExponent", params.bias_weight_exponent, 0, 1);
  visit("subtreeValueBiasFreeProp", params.bias_freed_share, 0, 1);
  visit("graphSearchRepBound", params.repetition_bound, 3, 50);
  visit("policyOptimism", params.policy_optimism, 0, 1);
  visit("rootPolicyOptimism", params.root_policy_optimism, 0, 1);
  visit("nnPolicyTemperature", params.policy_temperature, 0.01, 5);
  visit("playoutDoublingAdvantage", params.playout_doubling_advantage, -3, 3);
  visit("wideRootNoise", params.wide_root_noise, 0, 5);
  visit("rootPolicyTemperature", params.root_policy_temperature, 0.01, 100);
  visit("rootEndingBonusPoints", params.ending_bonus_points, -1, 1);
  visit("lcbStdevs", params.lcb_deviations, 1, 12);
  visit("minVisitPropForLCB", params.lcb_least_share, 0, 1);
  visit("chosenMoveTemperature", params.move_temperature, 0, 5);
  visit("chosenMoveTemperatureEarly", params.early_move_temperature, 0, 5);
  visit("chosenMoveTemperatureHalflife", params.move_temperature_halflife, 0.1, 100000);
}

}  // namespace warpfuse::go
