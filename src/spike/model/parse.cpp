// A parameter's value comes from the last of these to give one: its type's defaults, the styles in their
// order, and the entry's own "params" and "links".
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "spike/model/check.h"
#include "spike/model/connections.h"
#include "spike/model/defaults.h"
#include "spike/model/format.h"
#include "spike/model/json_entry.h"
#include "spike/model/names.h"
#include "spike/model/parameters.h"

namespace warpfuse::spike {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxStyles = 256;
constexpr size_t kMaxClasses = 16;
constexpr size_t kMaxSelectors = 32;

struct Setting {
  const Parameter* parameter;
  double value;
};
using Settings = std::vector<Setting>;

struct Style {
  std::vector<std::string> selectors;
  std::vector<bool> has_selected;
  Settings of_layers;
  Settings of_paths;
};

/// A setting that `derive` may overwrite.
struct Statement {
  bool is_of_layer;
  size_t index;
  Setting setting;
};

Setting setting_for(const Parameter& parameter, const Json& value, const Model& model) {
  if (value.is_boolean()) return {&parameter, parameter.number_for(value.get<bool>(), model)};
  if (value.is_number()) return {&parameter, parameter.number_for(value.get<double>(), model)};
  if (value.is_string()) return {&parameter, parameter.number_for(value.get<std::string>(), model)};
  throw ConfigError(fmt::format("{} is {}, but must be a single value", parameter.key, shown(value)));
}

std::vector<std::string> read_classes(JsonEntry& entry) {
  std::vector<std::string> classes = entry.names("class", kMaxClasses);
  for (const std::string& name : classes) within("class " + in_quotes(name), [&] { check_name(name); });
  return classes;
}

/// An entry's type is under "type", and in emer/axon's own lists under "Type" in its parameters as well.
struct StatedType {
  explicit StatedType(JsonEntry& entry) {
    JsonEntry(entry.object("params")).read("Type", inner);
    entry.read("type", outer);
  }

  template <class Type>
  Type or_else(Type fallback, Type (*named)(std::string_view)) const {
    const Type type = outer.empty() ? (inner.empty() ? fallback : named(inner)) : named(outer);
    if (!inner.empty() && named(inner) != type)
      throw ConfigError(fmt::format("its type is {}, but params has Type {}; make them agree", name_of(type),
                                    name_of(named(inner))));
    return type;
  }

  /// Its parameters are all that differ from a plain Super layer or Forward pathway.
  bool is_complete() const { return !inner.empty(); }

  std::string outer;
  std::string inner;
};

/// For files that emer/axon has written, which do not name one.
std::string task_suggested_by(const Model& model) {
  const auto has = [&](std::string_view name, LayerType type) {
    return std::ranges::any_of(
        model.layers, [&](const Layer& layer) { return layer.name == name && layer.params.type == type; });
  };
  if (has("VMatrixGo", LayerType::kVsMatrix) && has("Dist", LayerType::kInput)) return "maze";
  if (has("VMatrixGo", LayerType::kVsMatrix) && has("ACCPos", LayerType::kInput)) return "go_no_go";
  if (has("InputP", LayerType::kPulvinar) && has("Targets", LayerType::kInput)) return "fsa";
  return "patterns";
}

class ModelParser {
 public:
  ModelParser(const std::string& source, const WarningHandler& warn) : warnings_(source, warn) {
    model_.name = std::filesystem::path(source).stem().string();
  }

  Model parse(const Json& object) && {
    JsonEntry root(object);
    int version = kModelFormatVersion;
    root.read("version", version);
    if (version != kModelFormatVersion) {
      throw ConfigError(fmt::format("its format has version {}, but this warpfuse reads version {}", version,
                                    kModelFormatVersion));
    }
    root.read("name", model_.name);
    within("context", [&] { read_context(root.object("context")); });

    root.require("layers");
    const Json& layers = root.list("layers", kMaxLayers);
    std::vector<JsonEntry> entries;
    for (const Json& layer : layers)
      within(fmt::format("layers[{}]", entries.size()), [&] { name_layer(entries.emplace_back(layer)); });
    for (const Json& style : root.list("styles", kMaxStyles)) read_style(style);
    for (size_t i = 0; i < entries.size(); ++i)
      within(described(model_.layers[i]), [&] { read_layer(entries[i], i); });
    const Json& paths = root.list("paths", kMaxPaths);
    for (size_t i = 0; i < paths.size(); ++i) read_paths(paths[i], i);
    warn_of_idle_styles();

    read_task(root);
    derive(model_);
    for (const Statement& statement : statements_) honour(statement);
    check(model_);
    for (const auto& [path, synapses] : stated_synapses_)
      compare_count(described(model_, model_.paths[path]), "synapses", synapses,
                    count_synapses(model_, model_.paths[path]));
    compare_total(root, "neurons", count_neurons(model_));
    compare_total(root, "synapses", count_synapses(model_));
    root.warn_of_the_rest("", warnings_);
    return std::move(model_);
  }

 private:
  /// One list for each of `tables`. A key in `read_elsewhere` is passed over.
  std::vector<Settings> read_settings(const Json& params, ParameterTables tables, const std::string& place,
                                      std::string_view read_elsewhere) {
    std::vector<Settings> lists(tables.size());
    for (const auto& [key, value] : params.get_ref<const Json::object_t&>()) {
      bool is_known =
          is_unused_key(key) || (!read_elsewhere.empty() && equal_in_any_case(key, read_elsewhere));
      for (size_t i = 0; i < tables.size(); ++i) {
        const Parameter* parameter = find_parameter(std::data(tables)[i], key);
        if (parameter == nullptr) continue;
        if (std::ranges::count(lists[i], parameter, &Setting::parameter) > 0)
          throw ConfigError(
              fmt::format("{} is given twice, in different letter case; keep one", parameter->key));
        lists[i].push_back(setting_for(*parameter, value, model_));
        is_known = true;
      }
      if (!is_known && warnings_.wants_more()) warnings_.add_unknown(place, key, nearest_key(tables, key));
    }
    return lists;
  }

  void read_context(const Json& context) {
    int pause_cycles = 0;
    JsonEntry(context).read("ISICycles", pause_cycles);
    if (pause_cycles != 0)
      throw ConfigError(fmt::format("ISICycles is {}, but cycles between trials are not supported; make it 0",
                                    pause_cycles));
    const std::vector<Settings> settings =
        read_settings(context, {schedule_parameters()}, "context", "ISICycles");
    for (const auto& [parameter, value] : settings[0]) parameter->set(&model_.schedule, value);
  }

  /// Names come first, so that any parameter can refer to any layer.
  void name_layer(JsonEntry& entry) {
    entry.require("name");
    entry.read("name", model_.layers.emplace_back().name);
    check_name(model_.layers.back().name);
  }

  void read_style(const Json& object) {
    const std::string place = fmt::format("styles[{}]", styles_.size());
    within(place, [&] {
      JsonEntry entry(object);
      entry.require("select");
      Style& style = styles_.emplace_back(Style{entry.names("select", kMaxSelectors)});
      style.has_selected.resize(style.selectors.size());
      std::vector<Settings> settings =
          read_settings(entry.object("params"), {layer_parameters(), path_parameters()}, place, "");
      style.of_layers = std::move(settings[0]);
      style.of_paths = std::move(settings[1]);
      entry.warn_of_the_rest(place, warnings_);
    });
  }

  /// Sets those of the styles that `is_selected`, and then the entry's own.
  template <class IsSelected>
  void apply(void* params, bool is_of_layer, size_t index, IsSelected is_selected, const Settings& own) {
    Settings statements;
    const auto set = [&](const Setting& setting, bool is_stated) {
      setting.parameter->set(params, setting.value);
      if (!is_stated) return;
      std::erase_if(statements,
                    [&](const Setting& earlier) { return earlier.parameter == setting.parameter; });
      statements.push_back(setting);
    };
    for (Style& style : styles_) {
      const Settings& settings = is_of_layer ? style.of_layers : style.of_paths;
      bool applies = false;
      for (size_t i = 0; i < style.selectors.size() && !settings.empty(); ++i)
        if (is_selected(style.selectors[i])) style.has_selected[i] = applies = true;
      for (size_t i = 0; applies && i < settings.size(); ++i)
        set(settings[i], settings[i].parameter->is_derived);
    }
    for (const Setting& setting : own) set(setting, true);
    for (const Setting& setting : statements) statements_.push_back({is_of_layer, index, setting});
  }

  /// A name wins over an index, which goes stale when a layer is added.
  void read_links(const Json& object, bool is_complete, const std::string& place, Settings& own) {
    JsonEntry links(object);
    const auto read = [&](std::string_view key, const Parameter& parameter) {
      const Json* value = links.find(key);
      if (value == nullptr) return;
      const Setting setting =
          within(fmt::format("links: {}", key), [&] { return setting_for(parameter, *value, model_); });
      const auto stated = std::ranges::find(own, &parameter, &Setting::parameter);
      if (stated != own.end() && stated->value != setting.value)
        warnings_.add(place, fmt::format("{} disagrees with the link {}, which is used", parameter.key, key));
      own.push_back(setting);
    };
    for (const Parameter& parameter : layer_parameters())
      if (!parameter.link.empty()) read(parameter.link, parameter);
    // Complete parameters already hold whatever these have done.
    for (const std::string_view key : {"DAMod", "Valence"}) {
      links.find(key);
      if (!is_complete) read(key, *find_parameter(layer_parameters(), fmt::format("Learn.NeuroMod.{}", key)));
    }
    if (is_complete) links.find("GPType");
    links.warn_of_the_rest(place + ": links", warnings_);
  }

  void read_layer(JsonEntry& entry, size_t index) {
    Layer& layer = model_.layers[index];
    const std::string place = described(layer);
    const StatedType type(entry);
    layer.params.type = type.or_else(LayerType::kSuper, layer_type_named);
    entry.require("shape");
    entry.read("shape", layer.shape);
    layer.classes = read_classes(entry);
    layer.params =
        type.is_complete() ? unlisted_params(layer.params.type) : default_params(layer, model_.schedule);
    Settings own = read_settings(entry.object("params"), {layer_parameters()}, place, "Type")[0];
    read_links(entry.object("links"), type.is_complete(), place, own);
    apply(
        &layer.params, true, index, [&](std::string_view selector) { return selects(selector, layer); }, own);
    entry.warn_of_the_rest(place, warnings_);
  }

  ConnectionPattern read_pattern(JsonEntry& entry, const std::string& place) {
    ConnectionPattern pattern;
    std::string name(name_of(pattern.kind));
    entry.read("pattern", name);
    JsonEntry params(entry.object("pattern_params"));
    if (entry.find("senders") != nullptr) {
      pattern.kind = ConnectionPattern::Kind::kListed;
      entry.read("senders", pattern.senders);
      for (std::vector<int32_t>& senders : pattern.senders) std::ranges::sort(senders);
      return pattern;
    }
    const auto kind = position_of(name, kConnectionPatternNames);
    if (!kind) {
      throw ConfigError(fmt::format(
          R"(the pattern {} is unknown; use one of {}, or list its "senders")", in_quotes(name),
          fmt::join(std::span(kConnectionPatternNames).first<kConnectionPatternNames.size() - 1>(), ", ")));
    }
    pattern.kind = static_cast<ConnectionPattern::Kind>(*kind);
    visit_pattern_keys(pattern, [&](std::string_view key, auto& member) { params.read(key, member); });
    params.warn_of_the_rest(place + ": pattern_params", warnings_);
    return pattern;
  }

  /// An entry with several senders stands for a pathway from each.
  void read_paths(const Json& object, size_t position) {
    const std::string list_place = fmt::format("paths[{}]", position);
    JsonEntry entry = within(list_place, [&] { return JsonEntry(object); });
    Path path;
    std::vector<int> senders;
    within(list_place, [&] {
      std::string receiver;
      entry.require("recv");
      entry.read("recv", receiver);
      path.receiver = model_.layer_index(receiver);
      for (const std::string& name : entry.names("send", kMaxLayers))
        senders.push_back(model_.layer_index(name));
      if (senders.empty()) throw ConfigError(R"(it has no layer under "send")");
      if (model_.paths.size() + senders.size() > kMaxPaths)
        throw ConfigError(fmt::format("it takes the model past the limit of {} pathways", kMaxPaths));
    });
    path.sender = senders.front();
    const std::string place = described(model_, path);
    within(place, [&] { add_paths(entry, path, senders, place); });
  }

  void add_paths(JsonEntry& entry, Path path, std::span<const int> senders, const std::string& place) {
    const StatedType type(entry);
    path.params.type = type.or_else(PathType::kForward, path_type_named);
    if (!type.is_complete()) path.params = default_params(path.params.type);
    path.classes = read_classes(entry);
    path.pattern = read_pattern(entry, place);
    if (path.pattern.kind == ConnectionPattern::Kind::kListed && senders.size() > 1)
      throw ConfigError(R"(a pathway that lists its "senders" has one layer under "send")");
    const Settings own = read_settings(entry.object("params"), {path_parameters()}, place, "Type")[0];
    int synapses = -1;
    entry.read("synapses", synapses);
    for (const int sender : senders) {
      const size_t index = model_.paths.size();
      Path& added = model_.paths.emplace_back(path);
      added.sender = sender;
      const std::string name = model_.path_name(added);
      apply(
          &added.params, false, index,
          [&](std::string_view selector) { return selects(selector, added, name); }, own);
      if (synapses >= 0) stated_synapses_.emplace_back(index, synapses);
    }
    entry.warn_of_the_rest(place, warnings_);
  }

  void warn_of_idle_styles() {
    for (size_t i = 0; i < styles_.size(); ++i) {
      for (size_t j = 0; j < styles_[i].selectors.size(); ++j) {
        if (styles_[i].has_selected[j]) continue;
        warnings_.add(
            fmt::format("styles[{}]", i),
            fmt::format("{} selects nothing that has these parameters", in_quotes(styles_[i].selectors[j])));
      }
    }
  }

  void read_task(JsonEntry& root) {
    model_.task = task_suggested_by(model_);
    root.read("task", model_.task);
    if (const auto position = position_of(model_.task, kTaskNames)) model_.task = kTaskNames[*position];
    model_.environment = root.object("environment").dump();
    model_.rubicon = root.object("rubicon").dump();
  }

  void honour(const Statement& statement) {
    // Well above the rounding of a value that was printed with six digits.
    constexpr double kTolerance = 1e-4;
    const auto [parameter, stated] = statement.setting;
    void* params = statement.is_of_layer ? static_cast<void*>(&model_.layers[statement.index].params)
                                         : &model_.paths[statement.index].params;
    const double computed = parameter->get(params);
    if (parameter->is_derived) parameter->set(params, stated);
    if (std::fabs(stated - computed) <= kTolerance * std::fabs(stated)) return;
    warnings_.add(
        statement.is_of_layer ? described(model_.layers[statement.index])
                              : described(model_, model_.paths[statement.index]),
        fmt::format(
            fmt::runtime(
                parameter->is_derived
                    ? "{} is {}, which is used, but the rest of the model gives {}; remove it to use that"
                    : "{} is {}, but can only be {} here, which is used"),
            parameter->key, parameter->text_of(stated), parameter->text_of(computed)));
  }

  void compare_count(const std::string& place, std::string_view key, int64_t stated, int64_t actual) {
    if (stated != actual)
      warnings_.add(place, fmt::format("{} is {}, but there are {}; the key can go", key, stated, actual));
  }

  void compare_total(JsonEntry& root, std::string_view key, int64_t actual) {
    auto stated = static_cast<int>(actual);
    root.read(key, stated);
    compare_count("", key, stated, actual);
  }

  Model model_;
  Warnings warnings_;
  std::vector<Style> styles_;
  std::vector<Statement> statements_;
  std::vector<std::pair<size_t, int>> stated_synapses_;
};

}  // namespace

Model parse_model(std::string_view json, const std::string& source, const WarningHandler& warn) {
  const Json root = parse_json_object(json, source, "a model");
  // A recorded case holds its model under this key.
  const bool is_case = root.contains("network") && root["network"].is_object();
  return within(source, [&] { return ModelParser(source, warn).parse(is_case ? root["network"] : root); });
}

}  // namespace warpfuse::spike
