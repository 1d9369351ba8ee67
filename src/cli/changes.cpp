#include "cli/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "cli/method_option.h"

namespace warpfuse::cli {
namespace {

// Each variant holds its own inputs and workspace for as long as the comparison lasts.
constexpr size_t kMaxCombinations = 64;

int number_for(const std::string& key, const std::string& value) {
  if (const std::optional<int64_t> number = whole_number(value); number && std::in_range<int>(*number))
    return static_cast<int>(*number);
  throw ConfigError(key == "threads" ? fmt::format("'{}' is no number of threads", value)
                                     : fmt::format("a parameter takes a whole number, not '{}'; a key is {}",
                                                   value, kChangeKeys));
}

void choose(const Choice& choice, const std::string& key, const std::string& value) {
  if (!choice.contains(value))
    throw ConfigError(fmt::format("{} is {}, not '{}'", key, words_of(choice), value));
  choice.at(value)();
}

void change(Changes& changes, const std::string& key, const std::string& value) {
  if (value.empty()) throw ConfigError(fmt::format("{} has no value", key));
  if (key == "device") {
    changes.device = value;
  } else if (key == "arch") {
    changes.arch = value;
  } else if (key == "threads") {
    changes.threads = number_for(key, value);
  } else if (key == "compiler" || key == "nvrtc") {
    changes.compiler = value;
  } else if (key == "method") {
    choose(std::get<Choice>(method_option(&changes.method.emplace()).target), key, value);
  } else if (key == "cache") {
    choose(std::get<Choice>(cache_option(&changes.cache).target), key, value);
  } else if (key == "tuned") {
    choose({{"yes", [&] { changes.is_tuned = true; }}, {"no", [&] { changes.is_tuned = false; }}}, key,
           value);
    changes.settings.clear();
  } else {
    changes.settings[key] = number_for(key, value);
  }
  check(DeviceOptions{changes.device.value_or("auto"), changes.threads.value_or(0)});
  check(DeviceOptions{.arch = changes.arch.value_or("")});
  changes.label += fmt::format("{}{}={}", changes.label.empty() ? "" : ",", key, value);
}

std::vector<Changes> combinations(Changes base, const std::string& text) {
  base.label.clear();
  std::vector<Changes> all = {base};
  std::vector<Changes> before_key;
  std::string key;
  std::istringstream items(text + ",");
  for (std::string item; std::getline(items, item, ',');) {
    if (const size_t equals = item.find('='); equals != std::string::npos) {
      key = item.substr(0, equals);
      item.erase(0, equals + 1);
      before_key = std::exchange(all, {});
    }
    if (key.empty()) throw ConfigError(fmt::format("expected KEY=VALUE, where a key is {}", kChangeKeys));
    for (const Changes& earlier : before_key) change(all.emplace_back(earlier), key, item);
    if (all.size() > kMaxCombinations)
      throw ConfigError(
          fmt::format("that is more than {} variants; `warpfuse tune` searches that many", kMaxCombinations));
  }
  return all;
}

}  // namespace

Option cache_option(measure::Cache* cache) {
  return {"--cache",
          Choice{{"hot", [cache] { *cache = measure::Cache::kHot; }},
                 {"cold", [cache] { *cache = measure::Cache::kCold; }}},
          "Whether to empty the L2 cache before each call (default: hot)"};
}

std::vector<Fact> tags_in(const Words& items, char separator, std::string_view flag) {
  std::vector<Fact> tags;
  for (const std::string& item : items) {
    const size_t end = item.find(separator);
    if (end == 0 || end == std::string::npos)
      throw UsageError(fmt::format("{} takes KEY{}VALUE, not '{}'", flag, separator, item));
    const std::string key = item.substr(0, end);
    if (std::ranges::count(tags, key, &Fact::name) > 0)
      throw UsageError(fmt::format("{} has {} twice", flag, key));
    tags.push_back({key, item.substr(end + 1)});
  }
  return tags;
}

std::vector<Changes> apply_changes(const Changes& base, const std::string& flag, const std::string& text) {
  try {
    return combinations(base, text);
  } catch (const ConfigError& error) {
    throw UsageError(fmt::format("{} {}: {}", flag, text, error.what()));
  }
}

Changes apply_each(Changes base, const std::string& flag, const std::vector<std::string>& texts) {
  std::string label;
  for (const std::string& text : texts) {
    const std::vector<Changes> all = apply_changes(base, flag, text);
    if (all.size() > 1)
      throw UsageError(fmt::format("{} {}: a key takes one value here; --vs takes several", flag, text));
    base = all.front();
    label += (label.empty() ? "" : ",") + base.label;
  }
  base.label = label;
  return base;
}

}  // namespace warpfuse::cli
