#include "cli/timing_flags.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace warpfuse::cli {

std::vector<Option> TimingFlags::options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--set", &changes_,
        fmt::format("KEY=VALUE for the baseline and all variants. A key is {}", kChangeKeys)},
       cache_option(&cache_),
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

Changes TimingFlags::baseline() const {
  Words all = changes_;
  if (cache_ == measure::Cache::kCold) all.emplace_back("cache=cold");
  return apply_each({}, "--set", all);
}

std::vector<Fact> TimingFlags::tags() const { return tags_in(tags_, '=', "--tag"); }

Results results_of(const measure::Run& run) { return Results::parse(to_json(run)); }

}  // namespace warpfuse::cli
