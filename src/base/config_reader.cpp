#include "base/config_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/edit_distance.h"
#include "base/json_text.h"
#include "base/letter_case.h"

namespace warpfuse {
namespace {

using Json = nlohmann::json;

// More than any setting allows, so that its own limit usually gives the message.
constexpr size_t kMaxSections = 4096;

Json parse_object(std::string_view text, std::string_view origin) {
  if (std::ssize(text) > ConfigReader::kMaxBytes) {
    throw ConfigError(
        fmt::format("{}: {} bytes is past the limit of {} for a config; is this the right file?", origin,
                    text.size(), ConfigReader::kMaxBytes));
  }
  return parse_json_object(text, origin, "a config");
}

}  // namespace

ConfigReader::ConfigReader(std::string_view text, std::string_view origin, WarningHandler warn)
    : object_(std::make_shared<Json>(parse_object(text, origin))),
      prefix_(fmt::format("{}: ", origin)),
      warn_(std::move(warn)) {}

const Json* ConfigReader::find(std::string_view key) {
  known_keys_.emplace_back(key);
  const Json* found = nullptr;
  for (const auto& [name, value] : object_->get_ref<const Json::object_t&>()) {
    if (!equal_in_any_case(name, key)) continue;
    if (found != nullptr) {
      throw ConfigError(fmt::format("{}{} is given twice, in different letter case; keep one", prefix_, key));
    }
    found = &value;
  }
  return found;
}

bool ConfigReader::has_list(std::string_view key) {
  const Json* found = find(key);
  return found != nullptr && found->is_array();
}

void ConfigReader::refuse(std::string_view key, std::string_view reason) {
  throw ConfigError(fmt::format("{}{} is {}, {}", prefix_, key, shown(*find(key)), reason));
}

ConfigReader ConfigReader::section(std::string_view key) {
  static const Json empty = Json::object();
  const Json* found = find(key);
  if (found != nullptr && !found->is_object()) refuse(key, "but must be an object in braces");
  return inner(found != nullptr ? *found : empty, key);
}

std::vector<ConfigReader> ConfigReader::sections(std::string_view key) {
  std::vector<ConfigReader> readers;
  const Json* found = find(key);
  if (found == nullptr) return readers;
  if (!found->is_array() || !std::all_of(found->begin(), found->end(), std::mem_fn(&Json::is_object))) {
    refuse(key, "but must be a list of objects, like [{...}, {...}]");
  }
  if (found->size() > kMaxSections) refuse(key, fmt::format("but may list at most {} objects", kMaxSections));
  for (const Json& object : *found)
    readers.push_back(inner(object, fmt::format("{}[{}]", key, readers.size())));
  return readers;
}

ConfigReader ConfigReader::inner(const Json& object, std::string_view path) const {
  ConfigReader reader = *this;
  reader.object_ = {object_, &object};
  reader.prefix_ += fmt::format("{}.", path);
  reader.known_keys_.clear();
  return reader;
}

void ConfigReader::read(std::string_view key, bool& value) {
  const Json* found = find(key);
  if (found == nullptr) return;
  if (!found->is_boolean()) refuse(key, "but must be true or false, without quotes");
  value = found->get<bool>();
}

void ConfigReader::read(std::string_view key, int& value) {
  const Json* found = find(key);
  if (found == nullptr) return;
  if (!found->is_number()) refuse(key, "but must be a whole number, without quotes");
  const auto number = found->get<double>();
  if (number != std::floor(number)) refuse(key, "but must be a whole number");
  if (std::fabs(number) > std::numeric_limits<int>::max()) refuse(key, "but must be below 2^31 in magnitude");
  value = static_cast<int>(number);
}

void ConfigReader::read(std::string_view key, float& value) {
  const Json* found = find(key);
  if (found == nullptr) return;
  if (!found->is_number()) refuse(key, "but must be a number, without quotes");
  value = found->get<float>();
  if (!std::isfinite(value)) refuse(key, "but must be below 3.4e38 in magnitude");
}

void ConfigReader::read(std::string_view key, std::string& text) {
  const Json* found = find(key);
  if (found == nullptr) return;
  if (!found->is_string()) refuse(key, "but must be text in quotes");
  found->get_to(text);
}

void ConfigReader::read(std::string_view key, std::vector<float>& values) {
  const Json* found = find(key);
  if (found == nullptr) return;
  const auto fits = [](const Json& value) { return value.is_number() && std::isfinite(value.get<float>()); };
  if (!found->is_array() || !std::all_of(found->begin(), found->end(), fits)) {
    refuse(key, "but must be a list of numbers, like [1, 0.5]");
  }
  values = found->get<std::vector<float>>();
}

size_t ConfigReader::choose(std::string_view key, Names names, size_t fallback, Names unsupported) {
  const Json* found = find(key);
  if (found == nullptr) return fallback;
  const auto matches = [&](std::string_view name) {
    return found->is_string() && equal_in_any_case(name, found->get_ref<const std::string&>());
  };
  const auto match = std::ranges::find_if(names, matches);
  if (match != names.end()) return match - names.begin();
  refuse(key, fmt::format("which is {}; use one of {}",
                          std::ranges::any_of(unsupported, matches) ? "not supported" : "unknown",
                          fmt::join(names, ", ")));
}

void ConfigReader::finish() const {
  if (!warn_) return;
  for (const auto& item : object_->items()) {
    const std::string key = abridged(item.key());
    if (std::ranges::any_of(known_keys_, [&](const auto& known) { return equal_in_any_case(known, key); }))
      continue;
    warn_(
        fmt::format("{}{} is unknown and has no effect{}", prefix_, key,
                    known_keys_.empty() ? "" : "; the nearest known key is " + nearest_of(key, known_keys_)));
  }
}

}  // namespace warpfuse
