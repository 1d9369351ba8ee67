// Two saved runs, side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warpfuse/measure/run.h"

namespace warpfuse::measure {

/// Separate runs differ by more than turns within one do, in ways that neither can see in itself.
inline constexpr double kSavedRunThreshold = 0.01;

/// An empty side means that the run lacks it.
struct Difference {
  std::string name;
  std::string before;
  std::string after;
};

struct ResultChange {
  /// The name, and any variant.
  std::string label;
  /// Null in a run that lacks it.
  const Result* before;
  const Result* after;
  /// Of `after`.
  std::optional<Ratio> ratio;
  /// Why there is no ratio, or what else changed that could explain it.
  std::string note;

  /// It is slower, or was right and is now wrong.
  bool is_regression() const;
};

/// Refers to both runs.
struct RunComparison {
  RunComparison(const Run& before, const Run& after, double threshold = kSavedRunThreshold);

  /// In the environments and the tags.
  std::vector<Difference> differences;
  std::vector<ResultChange> changes;
};

/// The variant that changes nothing, and so stands for the plain result.
inline constexpr const char* kBaseline = "baseline";

/// The name, and any other variant.
std::string label_of(const Result& result);

}  // namespace warpfuse::measure
