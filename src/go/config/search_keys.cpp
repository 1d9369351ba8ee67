#include "go/config/search_keys.h"

#include <algorithm>

#include "go/config/key_tables.h"

namespace warpfuse::go {
namespace {

template <class Settings, class Visit>
void for_each_key(Settings& settings, Visit visit) {
  auto& [params, limits] = settings;
  visit("maxVisits", limits.visits, AsLimit{});
  visit("maxPlayouts", limits.playouts, AsLimit{});
  visit("maxTime", limits.seconds, AsLimit{});
  visit("numSearchThreads", params.descents, 0, kMaxDescents);
  visit("numVirtualLossesPerThread", params.virtual_loss, 0.01, 1000);
  visit("playoutDoublingAdvantagePla", params.advantaged_player);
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
  visit("useNoisePruning", params.prunes_noise);
  visit("noisePruneUtilityScale", params.noise_utility_scale, 0.001, 10);
  visit("useUncertainty", params.weighs_uncertainty);
  visit("uncertaintyCoeff", params.uncertainty_coefficient, 0.0001, 1);
  visit("uncertaintyExponent", params.uncertainty_exponent, 0, 2);
  visit("uncertaintyMaxWeight", params.uncertainty_max_weight, 1, 100);
  visit("subtreeValueBiasFactor", params.bias_factor, 0, 1);
  visit("subtreeValueBiasWeightExponent", params.bias_weight_exponent, 0, 1);
  visit("subtreeValueBiasFreeProp", params.bias_freed_share, 0, 1);
  visit("useGraphSearch", params.merges_transpositions);
  visit("graphSearchRepBound", params.repetition_bound, 3, 50);
  visit("policyOptimism", params.policy_optimism, 0, 1);
  visit("rootPolicyOptimism", params.root_policy_optimism, 0, 1);
  visit("nnPolicyTemperature", params.policy_temperature, 0.01, 5);
  visit("playoutDoublingAdvantage", params.playout_doubling_advantage, -3, 3);
  visit("ignorePreRootHistory", params.ignores_history_before_root);
  visit("ignoreAllHistory", params.ignores_history);
  visit("conservativePass", params.is_conservative_pass);
  visit("enablePassingHacks", params.has_passing_hacks);
  visit("wideRootNoise", params.wide_root_noise, 0, 5);
  visit("rootPolicyTemperature", params.root_policy_temperature, 0.01, 100);
  visit("rootSymmetryPruning", params.prunes_symmetries);
  visit("rootEndingBonusPoints", params.ending_bonus_points, -1, 1);
  visit("fillDameBeforePass", params.fills_dame_before_pass);
  visit("useLcbForSelection", params.chooses_by_lcb);
  visit("lcbStdevs", params.lcb_deviations, 1, 12);
  visit("minVisitPropForLCB", params.lcb_least_share, 0, 1);
  visit("chosenMoveTemperature", params.move_temperature, 0, 5);
  visit("chosenMoveTemperatureEarly", params.early_move_temperature, 0, 5);
  visit("chosenMoveTemperatureHalflife", params.move_temperature_halflife, 0.1, 100000);
}

}  // namespace

void read_search_keys(Config& config, SearchSettings& settings) {
  for_each_key(settings, KeyReader{config});
  // Unless it has a setting of its own, the root is no more optimistic than the rest.
  SearchParams& params = settings.params;
  if (std::string text; config.read("policyOptimism", text) && !config.read("rootPolicyOptimism", text))
    params.root_policy_optimism = std::min(params.root_policy_optimism, params.policy_optimism);
}

std::vector<std::string_view> search_keys() {
  std::vector<std::string_view> keys;
  const SearchSettings settings;
  for_each_key(settings, [&](std::string_view key, auto... /*rest*/) { keys.push_back(key); });
  return keys;
}

std::optional<std::string> search_key_value(const SearchSettings& settings, std::string_view key) {
  std::optional<std::string> text;
  for_each_key(settings, [&](std::string_view known, auto... value_and_bounds) {
    if (known == key) text = text_of(value_and_bounds...);
  });
  return text;
}

bool set_search_key(SearchSettings& settings, std::string_view key, std::string_view value) {
  Config config;
  config.set({.key = std::string(key), .value = std::string(value)});
  read_search_keys(config, settings);
  return config.unread().empty();
}

bool read_perspective(Config& config, Color& perspective) {
  return KeyReader{config}("reportAnalysisWinratesAs", perspective);
}

}  // namespace warpfuse::go
