#include "go/config/search_keys.h"

#include <algorithm>

#include "base/letter_case.h"
#include "go/config/key_tables.h"
#include "go/search/ranges.h"

namespace warpfuse::go {
namespace {

template <class Settings, class Visit>
void for_each_key(Settings& settings, Visit visit) {
  auto& [params, limits] = settings;
  visit("maxVisits", limits.visits, AsLimit{});
  visit("maxPlayouts", limits.playouts, AsLimit{});
  visit("maxTime", limits.seconds, AsLimit{});
  for_each_number(params, visit);
  visit("playoutDoublingAdvantagePla", params.advantaged_player);
  visit("useNoisePruning", params.prunes_noise);
  visit("useUncertainty", params.weighs_uncertainty);
  visit("useGraphSearch", params.merges_transpositions);
  visit("ignorePreRootHistory", params.ignores_history_before_root);
  visit("ignoreAllHistory", params.ignores_history);
  visit("conservativePass", params.is_conservative_pass);
  visit("enablePassingHacks", params.has_passing_hacks);
  visit("rootSymmetryPruning", params.prunes_symmetries);
  visit("fillDameBeforePass", params.fills_dame_before_pass);
  visit("useLcbForSelection", params.chooses_by_lcb);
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
    if (equal_in_any_case(known, key)) text = text_of(value_and_bounds...);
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
