// Writes only what the reader could not work out, so that any value in the file can be edited alone.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "spike/model/defaults.h"
#include "spike/model/format.h"
#include "spike/model/json_entry.h"
#include "spike/model/names.h"
#include "spike/model/parameters.h"

namespace warpfuse::spike {
namespace {

/// Members or elements, each already in JSON.
using JsonItems = std::vector<std::string>;

std::string member(std::string_view key, std::string_view value) {
  return fmt::format("{}: {}", json_string(key), value);
}

/// On one line if that is short, or else an item to a line. `brackets` is "{}" or "[]".
std::string enclosed(std::string_view brackets, const JsonItems& items, int depth) {
  constexpr size_t kLineLength = 100;
  std::string line = fmt::format("{}{}{}", brackets[0], fmt::join(items, ", "), brackets[1]);
  if (line.size() <= kLineLength && line.find('\n') == std::string::npos) return line;
  const std::string indent(2 * static_cast<size_t>(depth), ' ');
  return fmt::format("{0}\n{1}  {2}\n{1}{3}", brackets[0], indent, fmt::join(items, ",\n  " + indent),
                     brackets[1]);
}

std::string names_json(JsonItems names) {
  for (std::string& name : names) name = json_string(name);
  return enclosed("[]", names, 3);
}

void add_object(JsonItems& members, std::string_view key, const JsonItems& items, int depth) {
  if (!items.empty()) members.push_back(member(key, enclosed("{}", items, depth)));
}

/// `expected` has the defaults, and `computed` what `derive` gives.
void add_params(JsonItems& members, std::span<const Parameter> parameters, const Model& model,
                const void* actual, const void* expected, const void* computed) {
  JsonItems links;
  JsonItems params;
  for (const Parameter& parameter : parameters) {
    const double value = parameter.get(actual);
    if (value == parameter.get(parameter.is_derived ? computed : expected)) continue;
    if (parameter.kind == Parameter::Kind::kLayer) {
      links.push_back(member(parameter.link, json_string(model.layers[static_cast<size_t>(value)].name)));
    } else {
      params.push_back(member(parameter.key, parameter.text_of(value)));
    }
  }
  add_object(members, "links", links, 3);
  add_object(members, "params", params, 3);
}

std::string layer_json(const Model& model, const Layer& layer, const LayerParams& computed) {
  JsonItems members = {member("name", json_string(layer.name)),
                       member("type", json_string(name_of(layer.params.type))),
                       member("shape", fmt::format("[{}]", fmt::join(layer.shape, ", ")))};
  if (!layer.classes.empty()) members.push_back(member("class", names_json(layer.classes)));
  const LayerParams defaults = default_params(layer, model.schedule);
  add_params(members, layer_parameters(), model, &layer.params, &defaults, &computed);
  return enclosed("{}", members, 2);
}

void add_pattern(JsonItems& members, const ConnectionPattern& pattern) {
  if (pattern.kind == ConnectionPattern::Kind::kListed) {
    JsonItems lists;
    for (const std::vector<int32_t>& senders : pattern.senders)
      lists.push_back(fmt::format("[{}]", fmt::join(senders, ",")));
    members.push_back(member("senders", enclosed("[]", lists, 3)));
    return;
  }
  members.push_back(member("pattern", json_string(name_of(pattern.kind))));
  const auto items_of = [](const ConnectionPattern& each) {
    JsonItems items;
    visit_pattern_keys(
        each, [&](std::string_view key, auto value) { items.push_back(member(key, fmt::to_string(value))); });
    return items;
  };
  const JsonItems items = items_of(pattern);
  if (items != items_of({.kind = pattern.kind})) add_object(members, "pattern_params", items, 3);
}

std::string path_json(const Model& model, const Path& path, const PathParams& computed) {
  JsonItems members = {member("send", json_string(model.layers[path.sender].name)),
                       member("recv", json_string(model.layers[path.receiver].name)),
                       member("type", json_string(name_of(path.params.type)))};
  if (!path.classes.empty()) members.push_back(member("class", names_json(path.classes)));
  add_pattern(members, path.pattern);
  const PathParams defaults = default_params(path.params.type);
  add_params(members, path_parameters(), model, &path.params, &defaults, &computed);
  return enclosed("{}", members, 2);
}

void add_task_settings(JsonItems& members, std::string_view key, const std::string& text) {
  const nlohmann::json settings = parse_json_object(text, key, "it");
  JsonItems items;
  for (const auto& item : settings.items()) items.push_back(member(item.key(), item.value().dump()));
  add_object(members, key, items, 1);
}

}  // namespace

std::string model_json(const Model& model) {
  check(model);
  Model computed = model;
  derive(computed);

  JsonItems members = {member("version", fmt::to_string(kModelFormatVersion)),
                       member("name", json_string(model.name)), member("task", json_string(model.task))};
  JsonItems context;
  for (const Parameter& parameter : schedule_parameters())
    context.push_back(member(parameter.key, parameter.text_of(parameter.get(&model.schedule))));
  add_object(members, "context", context, 1);
  add_task_settings(members, "environment", model.environment);
  add_task_settings(members, "rubicon", model.rubicon);

  JsonItems layers;
  for (const Layer& layer : model.layers)
    layers.push_back(layer_json(model, layer, computed.layers[layers.size()].params));
  members.push_back(member("layers", enclosed("[]", layers, 1)));
  JsonItems paths;
  for (const Path& path : model.paths)
    paths.push_back(path_json(model, path, computed.paths[paths.size()].params));
  members.push_back(member("paths", enclosed("[]", paths, 1)));
  return enclosed("{}", members, 0) + "\n";
}

}  // namespace warpfuse::spike
