#include "measure/conditions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "measure/statistics.h"

namespace warpfuse::measure {

std::optional<double> typical(const Result& result, std::optional<double> Reading::*sensor) {
  std::vector<double> values;
  for (const Reading& reading : result.readings) {
    if (reading.*sensor) values.push_back(*(reading.*sensor));
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

double core_wait_of(const Result& result) {
  return std::clamp(typical(result, &Reading::core_wait).value_or(0), 0.0, 0.99);
}

std::string failures_among(const std::vector<Check>& checks) {
  std::vector<std::string> all;
  for (const Check& check : checks) {
    if (!check.passed())
      all.push_back(
          fmt::format("WRONG {}: error {:.2g}, limit {:.2g}", check.what, check.error, check.limit));
  }
  return fmt::format("{}", fmt::join(all, "; "));
}

std::string caveats(const Result& result) {
  if (!result.error.empty()) return "FAILED: " + result.error;
  std::vector<std::string> all;
  if (std::string failures = failures_among(result.checks); !failures.empty())
    all.push_back(std::move(failures));
  if (!result.estimate && all.empty()) all.emplace_back("WRONG");
  if (!result.note.empty()) all.push_back(result.note);
  if (const auto& opponent = result.opponent; opponent && !opponent->error.empty())
    all.push_back(fmt::format("no {}: {}", opponent->name, opponent->error));
  if (!result.verified) all.emplace_back("unchecked");
  if (result.cache == "cold") all.emplace_back("cold cache");
  if (!result.tuning.empty() && result.tuning != result.variant) all.push_back("tuned: " + result.tuning);
  if (!result.settled) all.emplace_back("drifting");
  if (const double wait = core_wait_of(result); wait >= kNotableCoreWait)
    all.push_back(fmt::format("waited for cores {:.0f}% of the time", 100 * wait));
  if (result.dropped > 0) {
    all.push_back(fmt::format("{} throttled samples dropped", result.dropped));
  } else if (result.throttled > 0) {
    std::set<std::string> reasons;
    for (const Reading& reading : result.readings)
      reasons.insert(reading.throttled_by.begin(), reading.throttled_by.end());
    all.push_back(fmt::format("{} of {} samples throttled ({})", result.throttled, result.samples.size(),
                              fmt::join(reasons, ", ")));
  }
  return fmt::format("{}", fmt::join(all, "; "));
}

}  // namespace warpfuse::measure
