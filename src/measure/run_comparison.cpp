#include "measure/run_comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "measure/conditions.h"
#include "measure/statistics.h"

namespace warpfuse::measure {
namespace {

void add_differences(std::vector<Difference>& all, std::string_view prefix, const std::vector<Fact>& before,
                     const std::vector<Fact>& after) {
  std::map<std::string, Difference> by_name;
  for (const auto& [name, value] : before) by_name[name].before = value;
  for (const auto& [name, value] : after) by_name[name].after = value;
  for (const auto& [name, sides] : by_name) {
    if (sides.before != sides.after) all.push_back({std::string(prefix) + name, sides.before, sides.after});
  }
}

/// 0 unless it is a unit of time.
double seconds_in(std::string_view unit) {
  for (const auto& [name, seconds] : {std::pair{"s", 1.0}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}}) {
    if (unit == name) return seconds;
  }
  return 0;
}

/// A result that names no unit is taken to have the other's.
std::string_view unit_of(const Result& result, const Result& other) {
  return result.unit.empty() ? other.unit : result.unit;
}

bool has_series(const Result& result) {
  return result.samples.size() >= 2 && std::ranges::min(result.samples) > 0;
}

/// With no samples to go by, the interval takes the worst of both.
Estimate ratio_of(const Result& over, const Result& under) {
  if (has_series(over) && has_series(under)) return ratio_of_series(over.samples, under.samples);
  const Estimate& a = over.estimate.value();
  const Estimate& b = under.estimate.value();
  return {a.value / b.value, a.low / b.high, a.high / b.low};
}

Estimate speedup_of(const Result& before, const Result& after) {
  if (seconds_in(unit_of(before, after)) == 0) return ratio_of(after, before);
  const double scale = seconds_in(unit_of(before, after)) / seconds_in(unit_of(after, before));
  const auto [value, low, high] = ratio_of(before, after);
  return {scale * value, scale * low, scale * high};
}

/// A run that waited for cores might have been that much faster with the machine to itself.
Estimate allowing_for_core_waits(const Estimate& speedup, const Result& before, const Result& after) {
  return {speedup.value, speedup.low * (1 - core_wait_of(before)), speedup.high / (1 - core_wait_of(after))};
}

std::string why_no_ratio(const Result& before, const Result& after) {
  if (!before.estimate) return after.estimate ? "was wrong" : "wrong in both";
  if (!after.estimate) return "now " + caveats(after);
  const bool are_times = seconds_in(before.unit) > 0 && seconds_in(after.unit) > 0;
  if (unit_of(before, after) != unit_of(after, before) && !are_times)
    return fmt::format("was in {}", before.unit);
  const auto is_positive = [](const Estimate& estimate) {
    return std::min({estimate.value, estimate.low, estimate.high}) > 0;
  };
  return is_positive(*before.estimate) && is_positive(*after.estimate) ? "" : "not above 0";
}

std::string changed_conditions(const Result& before, const Result& after) {
  std::vector<std::string> notes;
  const auto is_bare = [](const Result& result) {
    return !has_series(result) && result.estimate.value().low == result.estimate.value().high;
  };
  if (is_bare(before) || is_bare(after))
    notes.emplace_back("the interval leaves out a spread that is not given");
  if (unit_of(before, after) != unit_of(after, before)) notes.push_back("was in " + before.unit);
  for (const auto& [name, field] : {std::pair{"device", &Result::device},
                                    {"compiler", &Result::compiler},
                                    {"tuning", &Result::tuning},
                                    {"cache", &Result::cache}}) {
    const auto said = [&, field = field](const Result& result) {
      return (result.*field).empty() ? "none" : result.*field;
    };
    if (before.*field != after.*field)
      notes.push_back(fmt::format("{}: {} -> {}", name, said(before), said(after)));
  }
  const std::optional<double> mhz_before = typical(before, &Reading::sm_mhz);
  const std::optional<double> mhz_after = typical(after, &Reading::sm_mhz);
  if (mhz_before && mhz_after && std::abs(*mhz_after / *mhz_before - 1) > kSavedRunThreshold) {
    notes.push_back(fmt::format("clock: {:.0f} -> {:.0f} MHz", *mhz_before, *mhz_after));
    if (before.call_cycles && after.call_cycles)
      notes.back() += fmt::format(", and {:.3f}x in cycles", *before.call_cycles / *after.call_cycles);
  }
  if (std::max(core_wait_of(before), core_wait_of(after)) >= kNotableCoreWait) {
    notes.push_back(fmt::format("waited for cores: {:.0f}% -> {:.0f}% of the time",
                                100 * core_wait_of(before), 100 * core_wait_of(after)));
  }
  if ((before.throttled > 0) != (after.throttled > 0))
    notes.emplace_back(after.throttled > 0 ? "now throttled" : "was throttled");
  return fmt::format("{}", fmt::join(notes, "; "));
}

ResultChange change_of(const Result& before, const Result& after, double threshold) {
  ResultChange change{label_of(before), &before, &after, {}, why_no_ratio(before, after)};
  if (!change.note.empty()) return change;
  change.ratio = judge(allowing_for_core_waits(speedup_of(before, after), before, after), threshold);
  change.note = changed_conditions(before, after);
  return change;
}

}  // namespace

std::string label_of(const Result& result) {
  if (result.variant.empty() || result.variant == kBaseline) return result.name;
  return fmt::format("{} [{}]", result.name, result.variant);
}

bool ResultChange::is_regression() const {
  if (ratio) return ratio->verdict == Verdict::kSlower;
  return before != nullptr && after != nullptr && before->estimate && !after->estimate;
}

RunComparison::RunComparison(const Run& before, const Run& after, double threshold) {
  add_differences(differences, "", before.environment, after.environment);
  add_differences(differences, "tag ", before.tags, after.tags);

  // Results with one label pair off in their order.
  std::map<std::string, std::deque<const Result*>> unmatched;
  for (const Result& result : after.results) unmatched[label_of(result)].push_back(&result);
  for (const Result& result : before.results) {
    std::deque<const Result*>& partners = unmatched[label_of(result)];
    if (partners.empty()) {
      changes.push_back({label_of(result), &result, nullptr, {}, "only in the first run"});
      continue;
    }
    changes.push_back(change_of(result, *partners.front(), threshold));
    partners.pop_front();
  }
  for (const auto& [label, results] : unmatched) {
    for (const Result* result : results)
      changes.push_back({label, nullptr, result, {}, "only in the second run"});
  }
}

}  // namespace warpfuse::measure
