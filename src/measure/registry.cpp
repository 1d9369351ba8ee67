#include "measure/registry.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {

std::string_view code_path(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('/') + 1);
  return last == "cpu" || last.starts_with("sm_") ? last : std::string_view();
}

std::vector<Benchmark> Registry::matching(const std::string& pattern) const {
  std::vector<Benchmark> found;
  std::ranges::copy_if(benchmarks_, std::back_inserter(found), [&](const Benchmark& benchmark) {
    return os::matches_pattern(pattern, benchmark.name);
  });

  const std::string path(code_path(pattern));
  if (!found.empty() || path.empty() || path == pattern) return found;
  for (Benchmark& benchmark : matching(pattern.substr(0, pattern.rfind('/')))) {
    if (!code_path(benchmark.name).empty()) continue;
    benchmark.name += "/" + path;
    found.push_back(std::move(benchmark));
  }
  return found;
}

std::vector<Benchmark> Registry::select(const std::vector<std::string>& patterns) const {
  if (patterns.empty()) return benchmarks_;
  std::vector<Benchmark> selected;
  for (const std::string& pattern : patterns) {
    std::vector<Benchmark> found = matching(pattern);
    if (found.empty())
      throw ConfigError(fmt::format("no benchmark matches '{}'; --list shows their names", pattern));
    for (Benchmark& benchmark : found) {
      if (std::ranges::find(selected, benchmark.name, &Benchmark::name) != selected.end()) continue;
      selected.push_back(std::move(benchmark));
    }
  }
  return selected;
}

}  // namespace warpfuse::measure
