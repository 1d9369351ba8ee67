#include "cli/timing_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace warpfuse::cli {

std::vector<Option> TimingFlags::options(std::vector<Option> own) {
  const auto cache = [this](const char* word) {
    return Choice::value_type(word, [=, this] { changes_.push_back(fmt::format("cache={}", word)); });
  };
  own.insert(
      own.end(),
      {{"--set", &changes_,
        fmt::format("KEY=VALUE for the baseline and all variants. A key is {}", kChangeKeys)},
       {"--cache", Choice{cache("hot"), cache("cold")},
        "Whether to empty the L2 cache before each call (default: hot)"},
       {"--seconds", &options_.seconds,
        fmt::format("Roughly the most time to sample each for (default: {})", options_.seconds)},
       {"--precision", &options_.precision,
        fmt::format("Stop sooner, at an interval this tight on each side (default: {})", options_.precision)},
       {"--threshold", &options_.threshold,
        fmt::format("Call a ratio this near to 1 no difference (default: {})", options_.threshold)},
       {"--throttled",
        Choice{{"flag", [this] { options_.drops_throttled = false; }},
               {"drop", [this] { options_.drops_throttled = true; }}},
        "What to do with throttled samples (default: flag)"},
       {"--tag", &tags_, "KEY=VALUE to keep with the results; may be repeated"}});
  return own;
}

measure::Options TimingFlags::harness_options(const CommonOptions& common) const {
  measure::Options options = options_;
  options.seed = common.seed;
  options.is_interrupted = [] { return caught_signal() != 0; };
  try {
    check(options);
  } catch (const ConfigError& error) {
    throw UsageError(fmt::format("--{}", error.what()));
  }
  return options;
}

Changes TimingFlags::baseline() const { return apply_each({}, "--set", changes_); }

std::vector<Fact> TimingFlags::tags() const {
  std::vector<Fact> facts;
  for (const std::string& tag : tags_) {
    const size_t equals = tag.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError(fmt::format("--tag takes KEY=VALUE, not '{}'", tag));
    const std::string key = tag.substr(0, equals);
    if (std::ranges::count(facts, key, &Fact::name) > 0)
      throw UsageError(fmt::format("--tag {} is given twice", key));
    facts.push_back({key, tag.substr(equals + 1)});
  }
  return facts;
}

Results results_of(const measure::Run& run) { return Results::parse(to_json(run)); }

}  // namespace warpfuse::cli
