#include "spike/model/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "spike/model/names.h"

namespace warpfuse::spike {
namespace {

template <class Word>
Word word_at(const void* params, size_t offset_bytes) {
  Word word;
  std::memcpy(&word, static_cast<const char*>(params) + offset_bytes, sizeof word);
  return word;
}

template <class Word>
void put_word(void* params, size_t offset_bytes, Word word) {
  std::memcpy(static_cast<char*>(params) + offset_bytes, &word, sizeof word);
}

std::string wanted_by(const Parameter& parameter) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  switch (parameter.kind) {
    case Parameter::Kind::kFlag: return "true or false, without quotes";
    case Parameter::Kind::kChoice: return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
    case Parameter::Kind::kLayer: return "a layer's name, or its index, or -1 for none";
    case Parameter::Kind::kWhole:
      return fmt::format("a whole number from {} to {}", parameter.min, parameter.max);
    case Parameter::Kind::kNumber: break;
  }
  if (parameter.max < kLargest)
    return fmt::format("a number from {:g} to {:g}", parameter.min, parameter.max);
  if (parameter.min > -kLargest) return fmt::format("a finite number of at least {:g}", parameter.min);
  return "a finite number";
}

[[noreturn]] void refuse_value(const Parameter& parameter, std::string_view value) {
  throw ConfigError(fmt::format("{} is {}, but must be {}", parameter.key, value, wanted_by(parameter)));
}

}  // namespace

double Parameter::get(const void* params) const {
  if (kind == Kind::kNumber) return word_at<float>(params, offset_bytes);
  return word_at<int32_t>(params, offset_bytes);
}

void Parameter::set(void* params, double value) const {
  if (kind == Kind::kNumber) {
    put_word(params, offset_bytes, static_cast<float>(value));
  } else {
    put_word(params, offset_bytes, static_cast<int32_t>(value));
  }
}

double Parameter::number_for(const Value& value, const Model& model) const {
  if (const auto* flag = std::get_if<bool>(&value)) {
    if (kind != Kind::kFlag) refuse_value(*this, fmt::to_string(*flag));
    return *flag ? 1 : 0;
  }
  if (const auto* name = std::get_if<std::string>(&value)) {
    if (kind == Kind::kLayer) return model.layer_index(*name);
    if (const auto position = position_of(*name, choices)) return *position;
    refuse_value(*this, "the text " + in_quotes(*name));
  }
  const double number = std::get<double>(value);
  if (kind == Kind::kChoice) refuse_value(*this, fmt::to_string(number));
  check(number, model);
  return kind == Kind::kNumber ? static_cast<float>(number) : number;
}

void Parameter::check(double value, const Model& model) const {
  const double highest = kind == Kind::kLayer ? static_cast<double>(model.layers.size()) - 1 : max;
  if (!(value >= min && value <= highest) || (kind != Kind::kNumber && value != std::floor(value)))
    refuse_value(*this, fmt::format("{:.8g}", value));
}

std::string Parameter::text_of(double value) const {
  if (kind == Kind::kFlag) return fmt::to_string(value != 0);
  if (kind == Kind::kChoice) return fmt::format("\"{}\"", choices[static_cast<size_t>(value)]);
  if (kind == Kind::kNumber) return fmt::to_string(static_cast<float>(value));
  return fmt::to_string(static_cast<int>(value));
}

const Parameter* find_parameter(std::span<const Parameter> parameters, std::string_view key) {
  const auto found = std::ranges::find_if(
      parameters, [&](const Parameter& each) { return equal_in_any_case(each.key, key); });
  return found == parameters.end() ? nullptr : &*found;
}

std::string nearest_key(ParameterTables tables, std::string_view key) {
  std::vector<std::string_view> keys;
  for (const std::span<const Parameter> table : tables)
    for (const Parameter& parameter : table) keys.emplace_back(parameter.key);
  return nearest_of(key, keys);
}

}  // namespace warpfuse::spike
