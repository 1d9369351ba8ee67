#include "measure/registry.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

template <class Named>
void add_new(std::vector<Named>& all, std::vector<Named> more) {
  for (Named& one : more) {
    if (std::ranges::count(all, one.name, &Named::name) == 0) all.push_back(std::move(one));
  }
}

}  // namespace

std::optional<Benchmark> Registry::in_a_family(const std::string& name) const {
  if (name.find_first_of("*?[") != std::string::npos) return std::nullopt;
  for (const Family& family : families_) {
    if (std::optional<Benchmark> benchmark = family(name)) return benchmark;
  }
  return std::nullopt;
}

Registry::Matches Registry::matching(const std::string& pattern) const {
  Matches found;
  std::ranges::copy_if(aggregates_, std::back_inserter(found.aggregates), [&](const Aggregate& aggregate) {
    return os::matches_pattern(pattern, aggregate.name);
  });
  std::ranges::copy_if(benchmarks_, std::back_inserter(found.benchmarks), [&](const Benchmark& benchmark) {
    const auto has_it = [&](const Aggregate& aggregate) {
      return std::ranges::count(aggregate.members, benchmark.name) > 0;
    };
    return os::matches_pattern(pattern, benchmark.name) || std::ranges::any_of(found.aggregates, has_it);
  });
  if (!found.benchmarks.empty()) return found;

  const std::string path(code_path(pattern));
  if (path.empty() || path == pattern) {
    if (std::optional<Benchmark> benchmark = in_a_family(pattern)) found.benchmarks = {std::move(*benchmark)};
    return found;
  }
  Matches unmoved = matching(pattern.substr(0, pattern.rfind('/')));
  for (Benchmark& benchmark : unmoved.benchmarks) {
    if (!code_path(benchmark.name).empty()) continue;
    benchmark.name += "/" + path;
    // A family may have another unit for that path.
    found.benchmarks.push_back(in_a_family(benchmark.name).value_or(benchmark));
  }
  for (const Aggregate& aggregate : unmoved.aggregates) found.aggregates.push_back(aggregate.on_path(path));
  return found;
}

Registry::Matches Registry::matching_any(const std::vector<std::string>& patterns) const {
  if (patterns.empty()) return {benchmarks_, aggregates_};
  Matches selected;
  for (const std::string& pattern : patterns) {
    Matches found = matching(pattern);
    if (found.benchmarks.empty())
      throw ConfigError(fmt::format("no benchmark matches '{}'; --list shows their names", pattern));
    add_new(selected.benchmarks, std::move(found.benchmarks));
    add_new(selected.aggregates, std::move(found.aggregates));
  }
  return selected;
}

std::vector<Benchmark> Registry::select(const std::vector<std::string>& patterns) const {
  return matching_any(patterns).benchmarks;
}

std::vector<Aggregate> Registry::select_aggregates(const std::vector<std::string>& patterns) const {
  return matching_any(patterns).aggregates;
}

}  // namespace warpfuse::measure
