#pragma once

#include "go/config/search_keys.h"

namespace warpfuse::go::analysis {

/// What a reply holds besides the moves and their values.
struct ReplyOptions {
  /// Whose side the values are from. Color::kNone is the player to move.
  Color perspective = Color::kNone;
  /// After the first.
  int variation_moves = 15;
  bool has_ownership = false;
  bool has_ownership_deviation = false;
  bool has_moves_ownership = false;
  bool has_moves_ownership_deviation = false;
  bool has_policy = false;
  bool has_variation_visits = false;
  bool has_no_result = false;
};

/// What a config sets for all queries, and each may override.
struct QuerySettings {
  SearchSettings search = {.params = {.ignores_history_before_root = true, .wide_root_noise = 0.04}};
  ReplyOptions reply;
};

struct Options {
  QuerySettings defaults;
  /// 0 until it is chosen for the device.
  int parallel_searches = 0;
  Conventions conventions;
  Cleanup cleanup = Cleanup::kPostponed;
  bool warns_of_unknown_fields = true;
  bool logs_requests = false;
  bool logs_replies = false;
  bool logs_complaints = true;
};

inline constexpr int kMaxParallelSearches = 16384;

/// These throw ConfigError.
Options read_options(Config& config);
void read_query_settings(Config& config, QuerySettings& settings);

}  // namespace warpfuse::go::analysis
