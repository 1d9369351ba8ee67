#include <fmt/core.h>

#include "base/parse_number.h"
#include "spike/model/check.h"
#include "spike/model/names.h"
#include "spike/model/parameters.h"

namespace warpfuse::spike {
namespace {

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Parameter::Value value_in(std::string_view text) {
  if (equal_in_any_case(text, "true")) return true;
  if (equal_in_any_case(text, "false")) return false;
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    return std::string(text.substr(1, text.size() - 2));
  if (const std::optional<double> number = parse_number<double>(text)) return *number;
  return std::string(text);
}

[[noreturn]] void refuse_key(std::string_view key, ParameterTables tables) {
  if (is_unused_key(key)) throw ConfigError(fmt::format("the key {} has no effect here", in_quotes(key)));
  throw ConfigError(
      fmt::format("the key {} is unknown; the nearest is {}", in_quotes(key), nearest_key(tables, key)));
}

template <class Entry>
[[noreturn]] void refuse_selector(std::string_view selector, std::string_view noun,
                                  const std::vector<Entry>& entries, std::vector<std::string> names) {
  names.emplace_back("*");
  for (const Entry& entry : entries) {
    names.emplace_back(name_of(entry.params.type));
    names.insert(names.end(), entry.classes.begin(), entry.classes.end());
  }
  throw ConfigError(fmt::format("no {} has the name, class or type {}; the nearest is {}", noun,
                                in_quotes(selector), in_quotes(nearest_of(selector, names))));
}

/// The parameter `key`. Adds to `picked` the structs with it that `selector` picks.
const Parameter* pick(Model& model, std::string_view selector, std::string_view key,
                      std::vector<void*>& picked) {
  if (equal_in_any_case(selector, "context")) {
    picked.push_back(&model.schedule);
    if (const Parameter* parameter = find_parameter(schedule_parameters(), key)) return parameter;
    refuse_key(key, {schedule_parameters()});
  }
  if (equal_in_any_case(selector, "environment") || equal_in_any_case(selector, "rubicon"))
    throw ConfigError("the task's settings can only be changed in the model's file");
  std::vector<std::string> names;
  if (const Parameter* parameter = find_parameter(layer_parameters(), key)) {
    for (Layer& layer : model.layers) {
      if (selects(selector, layer)) picked.push_back(&layer.params);
      names.push_back(layer.name);
    }
    if (picked.empty()) refuse_selector(selector, "layer", model.layers, names);
    return parameter;
  }
  if (const Parameter* parameter = find_parameter(path_parameters(), key)) {
    for (Path& path : model.paths) {
      names.push_back(model.path_name(path));
      if (selects(selector, path, names.back())) picked.push_back(&path.params);
    }
    if (picked.empty()) refuse_selector(selector, "pathway", model.paths, names);
    return parameter;
  }
  refuse_key(key, {layer_parameters(), path_parameters()});
}

/// A derived value that a file has stated stays, unless what it follows from has changed.
template <class Entry>
void keep_stated(std::span<const Parameter> parameters, const std::vector<Entry>& stated,
                 const std::vector<Entry>& computed, std::vector<Entry>& recomputed) {
  for (size_t i = 0; i < stated.size(); ++i) {
    for (const Parameter& parameter : parameters) {
      if (parameter.is_derived && parameter.get(&computed[i].params) == parameter.get(&recomputed[i].params))
        parameter.set(&recomputed[i].params, parameter.get(&stated[i].params));
    }
  }
}

}  // namespace

void set_parameter(Model& model, std::string_view selector, std::string_view key, std::string_view value) {
  Model computed = model;
  derive(computed);
  Model changed = model;
  std::vector<void*> picked;
  const Parameter* parameter = pick(changed, selector, key, picked);
  const double number = parameter->number_for(value_in(value), model);
  for (void* params : picked) parameter->set(params, number);
  if (changed.schedule.trial_cycles() < model.schedule.trial_cycles()) {
    for (Layer& layer : changed.layers) {
      int32_t& cycles = layer.params.timing.coincidence_cycles;
      cycles = std::min(cycles, changed.schedule.trial_cycles());
    }
  }
  derive(changed);
  keep_stated(layer_parameters(), model.layers, computed.layers, changed.layers);
  keep_stated(path_parameters(), model.paths, computed.paths, changed.paths);
  if (parameter->is_derived)
    for (void* params : picked) parameter->set(params, number);
  if (std::ranges::none_of(picked, [&](void* params) { return parameter->get(params) == number; })) {
    throw ConfigError(fmt::format("{} can only be {} in {}", parameter->key,
                                  parameter->text_of(parameter->get(picked.front())), in_quotes(selector)));
  }
  check(changed);
  model = std::move(changed);
}

void set_parameter(Model& model, std::string_view assignment) {
  within(in_quotes(assignment), [&] {
    const size_t equals = assignment.find('=');
    const size_t colon = assignment.rfind(':', equals);
    if (equals == std::string_view::npos || colon == std::string_view::npos)
      throw ConfigError("a setting is SELECTOR:KEY=VALUE, such as Hidden:Inhib.Layer.Gi=1.1");
    set_parameter(model, without_spaces(assignment.substr(0, colon)),
                  without_spaces(assignment.substr(colon + 1, equals - colon - 1)),
                  without_spaces(assignment.substr(equals + 1)));
  });
}

}  // namespace warpfuse::spike
