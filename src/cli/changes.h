// The KEY=VALUE of --set, --vs and --tag.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "warpfuse/field/model.h"
#include "warpfuse/measure/measure.h"

namespace warpfuse::cli {

inline constexpr const char* kChangeKeys =
    "device, arch, threads, compiler (an NVRTC library or a precompiled folder), method, cache (hot or "
    "cold), "
    "tuned (yes or no), or a parameter that `warpfuse tune --list` shows";

/// --cache.
Option cache_option(measure::Cache* cache);

/// Each of `items` is a key, `separator` and a value. Throws UsageError, which names `flag`.
std::vector<Fact> tags_in(const Words& items, char separator, std::string_view flag);

/// How a benchmark is to be run, where that differs from what its name and the common flags say.
struct Changes {
  /// The pairs that made it from its base.
  std::string label;
  std::optional<std::string> device;
  std::optional<std::string> arch;
  std::optional<int> threads;
  std::filesystem::path compiler;
  std::optional<field::Method> method;
  measure::Cache cache = measure::Cache::kHot;
  bool is_tuned = true;
  Settings settings;
};

/// `text` is "KEY=VALUE,KEY=VALUE...", where further bare values belong to the key before them. Gives `base`
/// with each combination of the values. Throws UsageError, which names `flag`.
std::vector<Changes> apply_changes(const Changes& base, const std::string& flag, const std::string& text);

/// The same for several texts that may have only one value for a key.
Changes apply_each(Changes base, const std::string& flag, const std::vector<std::string>& texts);

}  // namespace warpfuse::cli
