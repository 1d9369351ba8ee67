#include "go/gtp/settings.h"

#include <fmt/format.h>

#include "base/json_text.h"
#include "base/letter_case.h"
#include "go/config/game_keys.h"
#include "go/config/key_tables.h"
#include "go/rules/query.h"

namespace warpfuse::go::gtp {
namespace {

/// In the order of Habit.
constexpr std::array<std::string_view, 3> kHabitNames = {"false", "true", "auto"};

/// Each config key beside its name in KataGo's JSON form.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kRuleKeys = {{
    {"koRule", "ko"},
    {"scoringRule", "scoring"},
    {"taxRule", "tax"},
    {"multiStoneSuicideLegal", "suicide"},
    {"hasButton", "hasButton"},
    {"whiteHandicapBonus", "whiteHandicapBonus"},
    {"friendlyPassOk", "friendlyPassOk"},
}};

/// The search's own keys are elsewhere.
template <class AnyParameters, class Visit>
void for_each_key(AnyParameters& parameters, Visit visit) {
  visit("searchFactorAfterOnePass", parameters.factors.after_one_pass, 0.0, 1.0);
  visit("searchFactorAfterTwoPass", parameters.factors.after_two_passes, 0.0, 1.0);
  visit("searchFactorWhenWinning", parameters.factors.when_winning, 0.01, 1.0);
  visit("searchFactorWhenWinningThreshold", parameters.factors.winning_threshold, 0.0, 1.0);
  visit("lagBuffer", parameters.lag_seconds, 0.0, 3600.0);
  visit("allowResignation", parameters.resignation.is_allowed);
  visit("resignThreshold", parameters.resignation.threshold, -1.0, 0.0);
  visit("resignConsecTurns", parameters.resignation.turns, 1, 100);
  visit("resignMinScoreDifference", parameters.resignation.least_deficit_points, 0.0, 1000.0);
  visit("resignMinMovesPerBoardArea", parameters.resignation.least_moves_per_point, 0.0, 1.0);
  visit("cleanupBeforePass", parameters.cleanup_before_pass, kHabitNames);
  visit("friendlyPass", parameters.friendly_pass, kHabitNames);
  visit("ponderingEnabled", parameters.ponders);
  visit("maxVisitsPondering", parameters.pondering.visits, AsLimit{});
  visit("maxPlayoutsPondering", parameters.pondering.playouts, AsLimit{});
  visit("maxTimePondering", parameters.pondering.seconds, AsLimit{});
  visit("analysisWideRootNoise", parameters.analysis_wide_root_noise, 0.0, 5.0);
  visit("analysisIgnorePreRootHistory", parameters.analysis_ignores_history);
  visit("analysisPVLen", parameters.variation_moves, 1, 1000);
}

[[noreturn]] void refuse_unknown(const std::string& key) {
  throw ConfigError(fmt::format("unknown parameter '{}'; kata-list-params names them all", abridged(key)));
}

/// Gives the key's text to `use` if it is set, and blames the key for what that throws.
template <class Use>
void read_text(Config& config, std::string_view key, Use use) {
  std::string text;
  if (!config.read(key, text)) return;
  try {
    use(text);
  } catch (const ConfigError& error) {
    config.refuse(key, fmt::format("which cannot be used: {}", error.what()));
  }
}

Rules read_rules(Config& config) {
  Rules rules;
  read_text(config, "rules", [&](const std::string& text) { rules = rules_of_text(text); });
  for (const auto& keys : kRuleKeys) {
    read_text(config, keys.first, [&](const std::string& text) {
      set_rule(rules, keys.second, text);
      if (keys.second == "scoring") rules.tax = usual_tax(rules);
      if (keys.second == "scoring" || keys.second == "hasButton") rules.komi = usual_komi(rules);
    });
  }
  return rules;
}

void read_game_keys(Config& config, Settings& settings) {
  if (config.read("defaultBoardSize", settings.width, kMinSide, kMaxSide)) settings.height = settings.width;
  config.read("defaultBoardXSize", settings.width, kMinSide, kMaxSide);
  config.read("defaultBoardYSize", settings.height, kMinSide, kMaxSide);
  settings.rules = read_rules(config);
  if (double komi = 0; config.read("ignoreGTPAndForceKomi", komi, -kMaxKomi, kMaxKomi))
    read_text(config, "ignoreGTPAndForceKomi",
              [&](const std::string&) { settings.forced_komi = checked_komi(komi); });
  read_convention_keys(config, settings.conventions, settings.cleanup);
}

/// With no log, the keys for what goes into it stay unread, and so get their warning.
void read_log_keys(Config& config, Settings& settings) {
  config.read("startupPrintMessageToStderr", settings.announces_start);
  if (bool logs = false; !config.read("logToStderr", logs) || !logs) return;
  config.read("logAllGTPCommunication", settings.logs_dialogue);
  config.read("logSearchInfo", settings.logs_searches);
}

}  // namespace

Settings read_settings(Config& config) {
  Settings settings;
  config.read("gtpName", settings.name);
  config.read("gtpVersion", settings.version);
  config.read("searchRandSeed", settings.seed);
  read_perspective(config, settings.perspective);
  read_game_keys(config, settings);
  read_log_keys(config, settings);
  read_search_keys(config, settings.parameters.search);
  for_each_key(settings.parameters, KeyReader{config});
  return settings;
}

std::vector<std::string_view> parameter_names() {
  std::vector<std::string_view> names = search_keys();
  const Parameters parameters;
  for_each_key(parameters, [&](std::string_view key, auto... /*rest*/) { names.push_back(key); });
  return names;
}

std::string parameter_value(const Parameters& parameters, const std::string& key) {
  std::optional<std::string> text = search_key_value(parameters.search, key);
  for_each_key(parameters, [&](std::string_view known, auto... value_and_bounds) {
    if (equal_in_any_case(known, key)) text = text_of(value_and_bounds...);
  });
  if (!text) refuse_unknown(key);
  return *text;
}

void set_parameter(Parameters& parameters, const std::string& key, const std::string& value) {
  if (set_search_key(parameters.search, key, value)) return;
  Config config;
  config.set({.key = key, .value = value});
  for_each_key(parameters, KeyReader{config});
  if (!config.unread().empty()) refuse_unknown(key);
}

}  // namespace warpfuse::go::gtp
