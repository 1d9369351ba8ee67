#include "go/config/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/json_text.h"
#include "base/letter_case.h"
#include "base/parse_number.h"
#include "base/text.h"
#include "go/config/config_file.h"
#include "go/rules/spelling.h"

namespace warpfuse::go {
namespace {

std::string_view without_plus(std::string_view number) {
  return number.substr(number.starts_with('+') && !number.starts_with("+-") ? 1 : 0);
}

}  // namespace

bool KeyOrder::operator()(std::string_view a, std::string_view b) const {
  return std::ranges::lexicographical_compare(a, b, {}, lower_letter, lower_letter);
}

void Config::load(const std::filesystem::path& file, const WarningHandler& warn) {
  for (Setting& setting : read_config_file(file, warn)) set(std::move(setting));
}

void Config::override_with(std::string_view list, const std::string& origin) {
  for (const std::string_view entry : split(list, ',')) {
    if (trimmed(entry).empty()) continue;
    const size_t equals = entry.find('=');
    const std::string key(trimmed(entry.substr(0, equals)));
    if (equals == std::string::npos || key.empty())
      throw ConfigError(
          fmt::format("{}: '{}' is not of the form key=value", origin, abridged(std::string(entry))));
    const std::string value(trimmed(entry.substr(equals + 1)));
    if (value.empty()) {
      unset(key);
    } else {
      set({.key = key, .value = value, .origin = origin});
    }
  }
}

void Config::set(Setting setting) {
  unset(setting.key);
  places_[setting.key] = next_place_;
  settings_[next_place_++] = std::move(setting);
}

void Config::unset(std::string_view key) {
  const auto found = places_.find(key);
  if (found == places_.end()) return;
  settings_.erase(found->second);
  places_.erase(found);
}

void Config::merge_alias(std::string_view alias, std::string_view key) {
  if (find(alias) == nullptr) return;
  const int64_t place = places_.find(alias)->second;
  if (const auto other = places_.find(key); other != places_.end() && other->second > place) return;
  unset(key);
  // The setting keeps its spelling, for messages.
  places_.erase(places_.find(alias));
  places_[std::string(key)] = place;
}

const Setting* Config::find(std::string_view key) {
  asked_keys_.emplace(key);
  const auto found = places_.find(key);
  return found == places_.end() ? nullptr : &settings_.at(found->second);
}

bool Config::read(std::string_view key, std::string& value) {
  const Setting* setting = find(key);
  if (setting != nullptr) value = setting->value;
  return setting != nullptr;
}

bool Config::read(std::string_view key, bool& value) {
  constexpr std::array<std::string_view, 2> kNames = {"false", "true"};
  const std::optional<size_t> choice = choose(key, kNames);
  if (choice) value = *choice == 1;
  return choice.has_value();
}

bool Config::read(std::string_view key, int& value, int low, int high) {
  int64_t wide = value;
  const bool is_set = read(key, wide, low, high);
  value = static_cast<int>(wide);
  return is_set;
}

bool Config::read(std::string_view key, int64_t& value, int64_t low, int64_t high) {
  const Setting* setting = find(key);
  if (setting == nullptr) return false;
  const std::optional<int64_t> number = whole_number(without_plus(setting->value));
  if (!number || *number < low || *number > high)
    refuse(key, fmt::format("but must be a whole number from {} to {}", low, high));
  value = *number;
  return true;
}

bool Config::read(std::string_view key, double& value, double low, double high) {
  const Setting* setting = find(key);
  if (setting == nullptr) return false;
  const double number = parse_number<double>(without_plus(setting->value)).value_or(NAN);
  if (!(number >= low && number <= high))
    refuse(key, fmt::format("but must be a number from {} to {}", low, high));
  value = number;
  return true;
}

std::optional<size_t> Config::choose(std::string_view key, std::span<const std::string_view> names) {
  const Setting* setting = find(key);
  if (setting == nullptr) return std::nullopt;
  const auto found = std::ranges::find(names, upper_case(setting->value), upper_case);
  if (found == names.end()) refuse(key, fmt::format("but must be one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

void Config::refuse(std::string_view key, std::string_view reason) const {
  const Setting& setting = settings_.at(places_.at(std::string(key)));
  throw ConfigError(fmt::format("{}{}{} is '{}', {}", setting.origin, setting.origin.empty() ? "" : ": ",
                                setting.key, abridged(setting.value), reason));
}

std::vector<Setting> Config::unread() const {
  std::vector<Setting> unread;
  for (const auto& [place, setting] : settings_) {
    if (!asked_keys_.contains(setting.key)) unread.push_back(setting);
  }
  return unread;
}

}  // namespace warpfuse::go
