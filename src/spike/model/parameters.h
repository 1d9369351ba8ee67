// The key that a model file has for each member of LayerParams, PathParams and Schedule, and its range.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

struct Parameter {
  enum class Kind { kNumber, kWhole, kFlag, kChoice, kLayer };
  /// As a user gives it.
  using Value = std::variant<bool, double, std::string>;

  /// `params` is the struct that this is a member of. A flag, a choice or a layer reads as its integer.
  double get(const void* params) const;
  void set(void* params, double value) const;

  /// What `set` takes. Throws ConfigError if it is of the wrong kind or out of range.
  double number_for(const Value& value, const Model& model) const;
  /// Throws ConfigError if it is out of range.
  void check(double value, const Model& model) const;
  /// In JSON.
  std::string text_of(double value) const;

  std::string key;
  Kind kind = Kind::kNumber;
  size_t offset_bytes = 0;
  double min = 0;
  double max = 0;
  bool is_derived = false;
  std::span<const std::string_view> choices;
  /// Of a layer: its key under "links", where it goes by name.
  std::string link;
};

/// Every member but the type.
std::span<const Parameter> layer_parameters();
std::span<const Parameter> path_parameters();
std::span<const Parameter> schedule_parameters();

/// Null if there is none.
const Parameter* find_parameter(std::span<const Parameter> parameters, std::string_view key);
using ParameterTables = std::initializer_list<std::span<const Parameter>>;
std::string nearest_key(ParameterTables tables, std::string_view key);
/// emer/axon has it, but nothing that we support depends on it.
bool is_unused_key(std::string_view key);

}  // namespace warpfuse::spike
