#pragma once

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "spike/model/names.h"
#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// A value, and where it stands in its file. Keys may have any letter case.
class CaseValue {
 public:
  CaseValue(const nlohmann::json& value, const std::string& file) : value_(&value), place_(file + ": ") {}

  const nlohmann::json& json() const { return *value_; }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw ConfigError(fmt::format("{} is {}, {}", name(), shown(*value_), reason));
  }

  /// Puts this place before the message of what `action` throws.
  template <class Action>
  auto blame(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw ConfigError(place_ + (is_root() ? "" : ": ") + error.what());
    }
  }

  std::vector<std::pair<std::string, CaseValue>> members() const {
    std::vector<std::pair<std::string, CaseValue>> all;
    for (const auto& [key, value] : object()) all.emplace_back(key, member(key, value));
    return all;
  }

  /// Nothing if it is absent or null.
  std::optional<CaseValue> find(std::string_view key) const {
    std::optional<CaseValue> found;
    for (const auto& [given, value] : object()) {
      if (!equal_in_any_case(given, key) || value.is_null()) continue;
      if (found) throw ConfigError(fmt::format("{} has '{}' twice, in different letter case", name(), key));
      found = member(given, value);
    }
    return found;
  }

  CaseValue operator[](std::string_view key) const {
    if (std::optional<CaseValue> found = find(key)) return *std::move(found);
    throw ConfigError(fmt::format("{} lacks '{}'", name(), key));
  }

  /// Without a search through all the layers, if its name is spelt as in the model.
  CaseValue of(const Layer& layer) const {
    const auto exact = object().find(layer.name);
    return exact == object().end() ? (*this)[layer.name] : member(exact->first, exact->second);
  }

  void warn_of_others(std::initializer_list<std::string_view> known, const WarningHandler& warn) const {
    for (const auto& entry : object()) {
      const std::string key = abridged(entry.first);
      if (!warn || position_of(key, known)) continue;
      warn(fmt::format("{} is unknown and has no effect; the nearest known key is {}",
                       member(key, entry.second).name(), nearest_of(key, known)));
    }
  }

  std::vector<CaseValue> items() const {
    if (!value_->is_array()) refuse("but must be a list");
    std::vector<CaseValue> all(value_->size(), *this);
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].value_ = &(*value_)[i];
      all[i].place_ += fmt::format("[{}]", i);
    }
    return all;
  }

  /// `each` reads "unit of Hidden".
  std::vector<CaseValue> items(size_t count, std::string_view each) const {
    check_size(count, each);
    return items();
  }

  std::vector<float> numbers(size_t count, std::string_view each) const {
    check_size(count, each);
    std::vector<float> values;
    for (const nlohmann::json& value : *value_) {
      if (!is_float(value)) items()[values.size()].refuse("but must be a number below 3.4e38");
      values.push_back(value.get<float>());
    }
    return values;
  }

  float number() const {
    if (!is_float(*value_)) refuse("but must be a number below 3.4e38");
    return value_->get<float>();
  }

  int64_t whole(int64_t low, int64_t high) const {
    const double value = value_->is_number() ? value_->get<double>() : NAN;
    if (value != std::floor(value) || value < static_cast<double>(low) || value > static_cast<double>(high))
      refuse(fmt::format("but must be a whole number from {} to {}", low, high));
    return static_cast<int64_t>(value);
  }

  int index(size_t count) const { return static_cast<int>(whole(0, static_cast<int64_t>(count) - 1)); }

  bool flag() const {
    if (!value_->is_boolean()) refuse("but must be true or false");
    return value_->get<bool>();
  }

  std::string text() const {
    if (!value_->is_string()) refuse("but must be a name in quotes");
    return value_->get<std::string>();
  }

 private:
  static bool is_float(const nlohmann::json& value) {
    return value.is_number() && std::isfinite(value.get<float>());
  }

  bool is_root() const { return place_.ends_with(": "); }
  std::string name() const { return is_root() ? place_ + "the file" : place_; }

  const nlohmann::json::object_t& object() const {
    if (!value_->is_object()) refuse("but must be an object in braces");
    return value_->get_ref<const nlohmann::json::object_t&>();
  }

  CaseValue member(const std::string& key, const nlohmann::json& value) const {
    CaseValue inner = *this;
    inner.value_ = &value;
    inner.place_ += (is_root() ? "" : ".") + abridged(key);
    return inner;
  }

  void check_size(size_t count, std::string_view each) const {
    if (!value_->is_array()) refuse("but must be a list");
    if (value_->size() == count) return;
    throw ConfigError(
        fmt::format("{} has {} entries, but needs {}: one for each {}", name(), value_->size(), count, each));
  }

  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace warpfuse::spike
