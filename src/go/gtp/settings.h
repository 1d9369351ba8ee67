// What a config, and later kata-set-param, tell the GTP engine. docs/go-gtp.md has the keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "go/config/search_keys.h"
#include "warpfuse/base/version.h"

namespace warpfuse::go::gtp {

enum class Habit : uint8_t { kNever, kAlways, kAsRulesSuggest };

struct ResignationSettings {
  bool is_allowed = false;
  /// Of the chance of a win less that of a loss.
  double threshold = -0.9;
  int turns = 3;
  double least_deficit_points = 0;
  double least_moves_per_point = 0;
};

/// Shares of the usual effort.
struct SearchFactors {
  double after_one_pass = 1;
  double after_two_passes = 1;
  double when_winning = 1;
  double winning_threshold = 1;
};

/// Those that may change between commands.
struct Parameters {
  SearchSettings search{.params = {.fills_dame_before_pass = true}};
  SearchFactors factors;
  double lag_seconds = 0.2;
  ResignationSettings resignation;
  Habit cleanup_before_pass = Habit::kAsRulesSuggest;
  Habit friendly_pass = Habit::kAsRulesSuggest;

  bool ponders = false;
  SearchLimits pondering{.seconds = 60};

  double analysis_wide_root_noise = 0.04;
  bool analysis_ignores_history = true;
  /// After the first move.
  int variation_moves = 13;
};

struct Settings {
  std::string name = "warpfuse";
  std::string version{warpfuse::version()};
  int width = kMaxSide;
  int height = kMaxSide;
  Rules rules;
  std::optional<float> forced_komi;
  Conventions conventions;
  Cleanup cleanup = Cleanup::kPostponed;
  /// From whose side analysis is reported; kNone is the player to move.
  Color perspective = Color::kNone;
  std::string seed;
  bool announces_start = true;
  bool logs_dialogue = false;
  bool logs_searches = false;
  Parameters parameters;
};

/// Throws ConfigError.
Settings read_settings(Config& config);

std::vector<std::string_view> parameter_names();
/// Both throw ConfigError for an unknown key, and a bad value changes nothing.
std::string parameter_value(const Parameters& parameters, const std::string& key);
void set_parameter(Parameters& parameters, const std::string& key, const std::string& value);

}  // namespace warpfuse::go::gtp
