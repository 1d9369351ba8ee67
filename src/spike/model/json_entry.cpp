#include "spike/model/json_entry.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "spike/model/names.h"

namespace warpfuse::spike {
namespace {

[[noreturn]] void refuse_json(std::string_view key, const nlohmann::json& value, std::string_view wanted) {
  throw ConfigError(fmt::format("{} is {}, but must be {}", key, shown(value), wanted));
}

bool is_whole(const nlohmann::json& value) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number == std::floor(number) && std::fabs(number) <= std::numeric_limits<int>::max();
}

template <class Predicate>
bool is_list_of(const nlohmann::json& value, Predicate predicate) {
  return value.is_array() && std::all_of(value.begin(), value.end(), predicate);
}

bool is_list_of_whole(const nlohmann::json& value) { return is_list_of(value, is_whole); }

template <class T, class Predicate>
void read_if(JsonEntry& entry, std::string_view key, T& value, Predicate fits, std::string_view wanted) {
  const nlohmann::json* found = entry.find(key);
  if (found == nullptr) return;
  if (!std::invoke(fits, *found)) refuse_json(key, *found, wanted);
  found->get_to(value);
}

}  // namespace

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Warnings::add(std::string_view place, std::string_view text) {
  if (!wants_more()) return;
  handler_(fmt::format("{}: {}{}{}", source_, place, place.empty() ? "" : ": ", text));
  if (++count_ == kMost) handler_(source_ + ": further warnings are left out");
}

void Warnings::add_unknown(std::string_view place, std::string_view key, std::string_view nearest) {
  add(place, fmt::format("{} is unknown and has no effect{}{}", in_quotes(key),
                         nearest.empty() ? "" : "; the nearest known key is ", nearest));
}

JsonEntry::JsonEntry(const Json& object) : object_(object) {
  if (!object.is_object()) refuse_json("it", object, "an object in braces");
}

const nlohmann::json* JsonEntry::find(std::string_view key) {
  known_keys_.push_back(key);
  const Json* found = nullptr;
  for (const auto& [name, value] : object_.get_ref<const Json::object_t&>()) {
    if (!equal_in_any_case(name, key)) continue;
    if (found != nullptr)
      throw ConfigError(fmt::format("{} is given twice, in different letter case; keep one", key));
    found = &value;
  }
  return found == nullptr || found->is_null() ? nullptr : found;
}

const nlohmann::json& JsonEntry::object(std::string_view key) {
  static const Json empty = Json::object();
  const Json* found = find(key);
  if (found != nullptr && !found->is_object()) refuse_json(key, *found, "an object in braces");
  return found != nullptr ? *found : empty;
}

const nlohmann::json& JsonEntry::list(std::string_view key, size_t max_size) {
  static const Json empty = Json::array();
  const Json* found = find(key);
  if (found == nullptr) return empty;
  if (!found->is_array()) refuse_json(key, *found, "a list in brackets");
  if (found->size() > max_size)
    throw ConfigError(
        fmt::format("{} has {} entries, which is past the limit of {}", key, found->size(), max_size));
  return *found;
}

std::vector<std::string> JsonEntry::names(std::string_view key, size_t max_size) {
  const Json* found = find(key);
  if (found == nullptr) return {};
  if (found->is_string()) return {found->get<std::string>()};
  if (!is_list_of(*found, std::mem_fn(&Json::is_string)))
    refuse_json(key, *found, "a name in quotes, or a list of them");
  return list(key, max_size).get<std::vector<std::string>>();
}

void JsonEntry::read(std::string_view key, std::string& value) {
  read_if(*this, key, value, &Json::is_string, "text in quotes");
}

void JsonEntry::read(std::string_view key, bool& value) {
  read_if(*this, key, value, &Json::is_boolean, "true or false, without quotes");
}

void JsonEntry::read(std::string_view key, int& value) {
  read_if(*this, key, value, is_whole, "a whole number below 2^31, without quotes");
}

void JsonEntry::read(std::string_view key, float& value) {
  read_if(*this, key, value, &Json::is_number, "a number, without quotes");
}

void JsonEntry::read(std::string_view key, std::vector<int>& value) {
  read_if(*this, key, value, is_list_of_whole, "a list of whole numbers");
}

void JsonEntry::read(std::string_view key, std::vector<std::vector<int>>& value) {
  read_if(
      *this, key, value, [](const Json& lists) { return is_list_of(lists, is_list_of_whole); },
      "a list of lists of whole numbers");
}

void JsonEntry::require(std::string_view key) {
  if (find(key) == nullptr) throw ConfigError(fmt::format("the key \"{}\" is missing", key));
}

void JsonEntry::warn_of_the_rest(std::string_view place, Warnings& warnings) const {
  for (const auto& [key, value] : object_.get_ref<const Json::object_t&>()) {
    if (warnings.wants_more() && !position_of(key, known_keys_))
      warnings.add_unknown(place, key, known_keys_.empty() ? "" : nearest_of(key, known_keys_));
  }
}

}  // namespace warpfuse::spike
