// How a search values and explores. KataGo's name for each setting is in brackets, and the defaults are those
// of its GTP engine. docs/go-search.md explains the methods.
#pragma once

#include "warpfuse/go/board.h"

namespace warpfuse::go {

inline constexpr int kMaxDescents = 4096;

struct SearchParams {
  /// In flight at once, up to kMaxDescents; 0 chooses for the device (numSearchThreads).
  int descents = 0;
  /// The visits that a descent in flight counts as, a tenth of them lost (numVirtualLossesPerThread).
  double virtual_loss = 1;

  // Utility

  double win_utility = 1;                  ///< (winLossUtilityFactor)
  double static_score_utility = 0.1;       ///< (staticScoreUtilityFactor)
  double dynamic_score_utility = 0.3;      ///< (dynamicScoreUtilityFactor)
  double score_centre_zero_weight = 0.2;   ///< (dynamicScoreCenterZeroWeight)
  double score_centre_scale = 0.75;        ///< (dynamicScoreCenterScale)
  double no_result_utility_for_white = 0;  ///< (noResultUtilityForWhite)
  double draw_value_for_white = 0.5;       ///< (drawEquivalentWinsForWhite)

  // Exploration

  double exploration = 1;                  ///< (cpuctExploration)
  double exploration_log = 0.45;           ///< (cpuctExplorationLog)
  double exploration_base = 500;           ///< (cpuctExplorationBase)
  double deviation_prior = 0.4;            ///< (cpuctUtilityStdevPrior)
  double deviation_prior_weight = 2;       ///< (cpuctUtilityStdevPriorWeight)
  double deviation_scale = 0.85;           ///< (cpuctUtilityStdevScale)
  double first_play_reduction = 0.2;       ///< (fpuReductionMax)
  double root_first_play_reduction = 0.1;  ///< (rootFpuReductionMax)
  double first_play_policy_power = 2;      ///< (fpuParentWeightByVisitedPolicyPow)

  // The weights of evaluations

  double value_weight_exponent = 0.25;    ///< (valueWeightExponent)
  bool prunes_noise = true;               ///< (useNoisePruning)
  double noise_utility_scale = 0.15;      ///< (noisePruneUtilityScale)
  bool weighs_uncertainty = true;         ///< (useUncertainty)
  double uncertainty_coefficient = 0.25;  ///< (uncertaintyCoeff)
  double uncertainty_exponent = 1;        ///< (uncertaintyExponent)
  double uncertainty_max_weight = 8;      ///< (uncertaintyMaxWeight)
  double bias_factor = 0.45;              ///< (subtreeValueBiasFactor)
  double bias_weight_exponent = 0.85;     ///< (subtreeValueBiasWeightExponent)
  double bias_freed_share = 0.8;          ///< (subtreeValueBiasFreeProp)
  bool merges_transpositions = true;      ///< (useGraphSearch)
  int repetition_bound = 11;              ///< (graphSearchRepBound)

  // What the network is shown and asked

  double policy_optimism = 1;             ///< (policyOptimism)
  double root_policy_optimism = 0.2;      ///< (rootPolicyOptimism)
  double policy_temperature = 1;          ///< (nnPolicyTemperature)
  double playout_doubling_advantage = 0;  ///< (playoutDoublingAdvantage)
  /// Who has it; kNone is the player to move at the root (playoutDoublingAdvantagePla).
  Color advantaged_player = Color::kNone;
  bool ignores_history_before_root = false;  ///< (ignorePreRootHistory)
  bool ignores_history = false;              ///< (ignoreAllHistory)
  bool is_conservative_pass = true;          ///< (conservativePass)
  bool has_passing_hacks = true;             ///< (enablePassingHacks)

  // The root

  double wide_root_noise = 0;           ///< (wideRootNoise)
  double root_policy_temperature = 1;   ///< (rootPolicyTemperature)
  bool prunes_symmetries = true;        ///< (rootSymmetryPruning)
  double ending_bonus_points = 0.5;     ///< (rootEndingBonusPoints)
  bool fills_dame_before_pass = false;  ///< (fillDameBeforePass)

  // The choice of a move

  bool chooses_by_lcb = true;             ///< (useLcbForSelection)
  double lcb_deviations = 5;              ///< (lcbStdevs)
  double lcb_least_share = 0.15;          ///< (minVisitPropForLCB)
  double move_temperature = 0.1;          ///< (chosenMoveTemperature)
  double early_move_temperature = 0.5;    ///< (chosenMoveTemperatureEarly)
  double move_temperature_halflife = 19;  ///< (chosenMoveTemperatureHalflife)

  bool operator==(const SearchParams&) const = default;
};

}  // namespace warpfuse::go
