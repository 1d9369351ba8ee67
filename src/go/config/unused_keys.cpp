#include "go/config/unused_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/edit_distance.h"
#include "base/json_text.h"

namespace warpfuse::go {
namespace {

constexpr size_t kMostTypoEdits = 2;
/// Finding the nearest key for each line of the wrong file would take minutes.
constexpr int kMostKeyWarnings = 100;

std::string hint_for(const std::string& key, const Config& config) {
  if (key == "logDir" || key == "logFile") return "; no log file is written";
  if (key.find("ToUse") != std::string::npos) return "; it names the GPU of no server thread that is in use";
  const auto distance = [&](const std::string& known) { return edit_distance(key, known); };
  const auto nearest = std::ranges::min_element(config.asked_keys(), {}, distance);
  if (nearest == config.asked_keys().end() || distance(*nearest) > kMostTypoEdits) return "";
  return "; the nearest known key is " + *nearest;
}

}  // namespace

// The words "error" and "exception" would make GUIs raise an alarm.
void warn_of_unused_keys(const Config& config, const WarningHandler& warn) {
  if (!warn) return;
  int warnings = 0;
  for (const Setting& setting : config.unread()) {
    if (warnings++ == kMostKeyWarnings) return warn("further keys that have no effect are left out");
    const std::string key = abridged(setting.key);
    warn(fmt::format("{}{}{} has no effect{}", setting.origin, setting.origin.empty() ? "" : ": ", key,
                     hint_for(key, config)));
  }
}

}  // namespace warpfuse::go
