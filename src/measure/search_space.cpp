#include "measure/search_space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace warpfuse::measure {

std::vector<Settings> all_settings(const std::vector<Parameter>& parameters) {
  std::vector<Settings> all = {{}};
  for (const auto& [name, values] : parameters) {
    std::vector<Settings> longer;
    for (const Settings& settings : all) {
      for (const int64_t value : values) longer.emplace_back(settings)[name] = value;
    }
    all = std::move(longer);
  }
  return all;
}

std::string why_undeclared(const std::vector<Parameter>& parameters, const Settings& settings) {
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  for (const auto& [name, value] : settings) {
    if (std::ranges::count(names, name) == 0)
      return fmt::format("there is no parameter '{}', only {}", name, fmt::join(names, ", "));
  }
  for (const auto& [name, values] : parameters) {
    if (!settings.contains(name)) return fmt::format("{} has no value", name);
    if (std::ranges::count(values, settings.at(name)) == 0)
      return fmt::format("{} is {}, but may be {}", name, settings.at(name), fmt::join(values, ", "));
  }
  return {};
}

std::string why_unusable(const SearchSpace& space, const Settings& settings) {
  if (settings.empty()) return {};
  const std::string objection = why_undeclared(space.parameters, settings);
  return objection.empty() ? space.forecast(settings).obstacle : objection;
}

Settings completed(const SearchSpace& space, const Settings& some) {
  Settings best = some;
  best.insert(space.defaults.begin(), space.defaults.end());
  if (why_unusable(space, best).empty()) return best;
  double lowest_cost = INFINITY;
  for (const Settings& settings : all_settings(space.parameters)) {
    if (!std::ranges::includes(settings, some)) continue;
    const auto [obstacle, cost] = space.forecast(settings);
    if (!obstacle.empty() || cost >= lowest_cost) continue;
    best = settings;
    lowest_cost = cost;
  }
  return best;
}

std::string to_string(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  return text;
}

}  // namespace warpfuse::measure
