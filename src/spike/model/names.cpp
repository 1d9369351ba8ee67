#include "spike/model/names.h"

#include <fmt/core.h>

#include <vector>

namespace warpfuse::spike {
namespace {

struct UnsupportedType {
  std::string_view name;
  std::string_view family;
};

constexpr auto kUnsupportedTypes = std::to_array<UnsupportedType>({
    {"HipPath", "the hippocampus"},
    {"IOLayer", "the cerebellum"},
    {"CNiIOLayer", "the cerebellum"},
    {"CNiUpLayer", "the cerebellum"},
    {"CNeUpLayer", "the cerebellum"},
    {"CNeDnLayer", "the cerebellum"},
    {"CNIOPath", "the cerebellum"},
    {"RewLayer", "simple reinforcement learning"},
    {"RWPredLayer", "simple reinforcement learning"},
    {"RWDaLayer", "simple reinforcement learning"},
    {"TDPredLayer", "simple reinforcement learning"},
    {"TDIntegLayer", "simple reinforcement learning"},
    {"TDDaLayer", "simple reinforcement learning"},
    {"RWPath", "simple reinforcement learning"},
    {"TDPredPath", "simple reinforcement learning"},
    {"DSMatrixLayer", "the dorsal striatum"},
    {"DSPatchLayer", "the dorsal striatum"},
    {"DSMatrixPath", "the dorsal striatum"},
    {"DSPatchPath", "the dorsal striatum"},
    {"TRNLayer", "the thalamic reticular nucleus"},
});

int type_position(std::string_view name, std::span<const std::string_view> names, std::string_view suffix) {
  const bool has_suffix =
      name.size() >= suffix.size() && equal_in_any_case(name.substr(name.size() - suffix.size()), suffix);
  const std::string full_name = fmt::format("{}{}", name, has_suffix ? "" : suffix);
  if (const auto position = position_of(full_name, names)) return *position;
  for (const UnsupportedType& type : kUnsupportedTypes) {
    if (equal_in_any_case(type.name, full_name))
      throw ConfigError(
          fmt::format("the type {} belongs to {}, which is not supported", type.name, type.family));
  }
  throw ConfigError(fmt::format("the type {} is unknown; the nearest is {}", in_quotes(name),
                                nearest_of(full_name, names)));
}

/// `suffix` is "Layer" or "Path", which alone picks every one.
bool selects_entry(std::string_view selector, std::string_view name, std::span<const std::string> classes,
                   std::string_view type, std::string_view suffix) {
  if (selector.starts_with('#')) return equal_in_any_case(selector.substr(1), name);
  if (selector.starts_with('.')) {
    selector.remove_prefix(1);
  } else if (selector == "*" || equal_in_any_case(selector, suffix) || equal_in_any_case(selector, name)) {
    return true;
  }
  return equal_in_any_case(selector, type) || std::ranges::any_of(classes, [&](const std::string& each) {
           return equal_in_any_case(selector, each);
         });
}

}  // namespace

std::optional<int> position_of(std::string_view name, std::span<const std::string_view> names) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view each) { return equal_in_any_case(each, name); });
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShownBytes = 80;
  size_t length = std::min(text.size(), kShownBytes);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;  // Within a character
  std::string start(text.substr(0, length));
  std::ranges::replace_if(
      start, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return fmt::format("'{}{}'", start, length < text.size() ? "..." : "");
}

LayerType layer_type_named(std::string_view name) {
  return static_cast<LayerType>(type_position(name, kLayerTypeNames, "Layer"));
}

PathType path_type_named(std::string_view name) {
  return static_cast<PathType>(type_position(name, kPathTypeNames, "Path"));
}

bool selects(std::string_view selector, const Layer& layer) {
  return selects_entry(selector, layer.name, layer.classes, name_of(layer.params.type), "Layer");
}

bool selects(std::string_view selector, const Path& path, std::string_view path_name) {
  return selects_entry(selector, path_name, path.classes, name_of(path.params.type), "Path");
}

int Model::layer_index(std::string_view layer_name) const {
  std::vector<std::string_view> names;
  names.reserve(layers.size());
  for (const Layer& layer : layers) names.emplace_back(layer.name);
  if (const auto position = position_of(layer_name, names)) return *position;
  throw ConfigError(
      fmt::format("there is no layer {}{}", in_quotes(layer_name),
                  names.empty() ? "" : "; the nearest is " + in_quotes(nearest_of(layer_name, names))));
}

std::string Model::path_name(const Path& path) const {
  return layers.at(path.sender).name + "To" + layers.at(path.receiver).name;
}

}  // namespace warpfuse::spike
