#include "go/analysis/fields.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "go/rules/query.h"

namespace warpfuse::go::analysis {
namespace {

using nlohmann::json;

int64_t integer_of(const std::string& field, const json& value, int64_t low, int64_t high) {
  const bool fits =
      value.is_number_integer() && !(value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX);
  if (!fits || value.get<int64_t>() < low || value.get<int64_t>() > high)
    refuse(field, value, fmt::format("a whole number from {} to {}", low, high));
  return value.get<int64_t>();
}

}  // namespace

const json* Fields::find(const std::string& field) {
  asked_.insert(field);
  const auto found = object_.find(field);
  return found == object_.end() ? nullptr : &*found;
}

const json& Fields::require(const std::string& field) {
  const json* value = find(field);
  if (value == nullptr) throw QueryError(field, "this field is required");
  return *value;
}

std::optional<bool> Fields::flag(const std::string& field) {
  const json* value = find(field);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) refuse(field, *value, "true or false");
  return value->get<bool>();
}

std::optional<int64_t> Fields::integer(const std::string& field, int64_t low, int64_t high) {
  const json* value = find(field);
  if (value == nullptr) return std::nullopt;
  return integer_of(field, *value, low, high);
}

std::optional<std::vector<int64_t>> Fields::integers(const std::string& field, int64_t low, int64_t high) {
  const json* list = find(field);
  if (list == nullptr) return std::nullopt;
  if (!list->is_array()) refuse(field, *list, "a list of whole numbers");
  std::vector<int64_t> numbers;
  for (const json& value : *list) numbers.push_back(integer_of(field, value, low, high));
  return numbers;
}

std::optional<double> Fields::number(const std::string& field, double low, double high) {
  const json* value = find(field);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < low || value->get<double>() > high)
    refuse(field, *value, fmt::format("a number from {} to {}", low, high));
  return value->get<double>();
}

const std::string& Fields::required_text(const std::string& field) {
  const json& value = require(field);
  if (!value.is_string()) refuse(field, value, "a string");
  return value.get_ref<const std::string&>();
}

std::vector<std::string> Fields::unread() const {
  std::vector<std::string> fields;
  for (const auto& entry : object_.items()) {
    if (!asked_.contains(entry.key())) fields.push_back(entry.key());
  }
  return fields;
}

void refuse(const std::string& field, const json& value, const std::string& expected) {
  throw QueryError(field, fmt::format("{} is not {}", shown(value), expected));
}

std::string json_text(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace warpfuse::go::analysis
