// KataGo's names and ranges for the settings of a search.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "go/config/config.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {

struct SearchSettings {
  SearchParams params;
  /// maxVisits, maxPlayouts and maxTime.
  SearchLimits limits;
};

/// Changes those that `config` sets. Throws ConfigError.
void read_search_keys(Config& config, SearchSettings& settings);

std::vector<std::string_view> search_keys();
/// As a config would spell it. Nothing unless `key` is one of search_keys().
std::optional<std::string> search_key_value(const SearchSettings& settings, std::string_view key);
/// Returns false unless `key` is one of search_keys(). Throws ConfigError for a bad value.
bool set_search_key(SearchSettings& settings, std::string_view key, std::string_view value);

/// Reads reportAnalysisWinratesAs, as Config::read does. Color::kNone is the player to move.
bool read_perspective(Config& config, Color& perspective);

}  // namespace warpfuse::go
