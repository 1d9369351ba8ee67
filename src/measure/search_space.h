// How a kernel declares what may be tuned.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "warpfuse/runtime/tuning.h"

namespace warpfuse::measure {

struct Parameter {
  std::string name;
  std::vector<int64_t> values;
};

/// What can be said of some settings without compiling them.
struct Forecast {
  /// Why they cannot run, or empty.
  std::string obstacle;
  /// Roughly in proportion to their time.
  double cost = 1;
};

struct SearchSpace {
  /// As in Tuning.
  std::string problem;
  int64_t size;
  std::vector<Parameter> parameters;
  /// What runs untuned, as nearly as the parameters can say it.
  Settings defaults;
  std::function<Forecast(const Settings&)> forecast = [](const Settings&) { return Forecast{}; };
  /// Compiles the kernels of settings that have no obstacle, and returns any defect that rules them out. Is
  /// called from several threads at once.
  std::function<std::string(const Settings&)> compile = [](const Settings&) { return std::string(); };

  Tuning tuning(const Settings& settings) const { return {problem, size, settings}; }
};

/// Every combination of the parameters' values.
std::vector<Settings> all_settings(const std::vector<Parameter>& parameters);

/// Why `settings` are not one of those, or empty.
std::string why_undeclared(const std::vector<Parameter>& parameters, const Settings& settings);
/// That, or their obstacle. Empty settings stand for the defaults, and are usable.
std::string why_unusable(const SearchSpace& space, const Settings& settings);

/// `some` with the other parameters at their defaults or, if that cannot run, at what is forecast to be best.
Settings completed(const SearchSpace& space, const Settings& some);

/// Such as "tiles=2,warps=8".
std::string to_string(const Settings& settings);

}  // namespace warpfuse::measure
