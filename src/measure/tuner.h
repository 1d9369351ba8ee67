#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/harness.h"

namespace warpfuse::measure {

inline constexpr const char* kWrongResults = "wrong results";
inline constexpr const char* kForecastSlow = "forecast to be slow";

/// What became of some settings that fit.
struct Candidate {
  Settings settings;
  /// The forecast's, over the lowest.
  double cost;
  /// In the race, over the defaults; 0 if it was not raced.
  double speedup = 0;
  /// Why it was ruled out, if it was.
  std::string rejection;
};

struct TuningOutcome {
  int64_t combinations = 0;
  /// The fastest first.
  std::vector<Candidate> candidates;
  /// The defaults and, unless none was left to try, the best candidate that gives right answers.
  std::vector<Result> finalists;
  /// Empty unless that candidate is faster.
  Settings winner;
};

/// Prunes the space by its forecasts, compiles what is left in parallel, and races that against the defaults.
/// A race flatters its winner, which must therefore win a fresh comparison too, and pass the benchmark's
/// checks. Stores nothing. Throws Error if the defaults give wrong answers, or most candidates fail to
/// compile.
TuningOutcome tune(Harness& harness, const Variant& variant, const SearchSpace& space);

}  // namespace warpfuse::measure
