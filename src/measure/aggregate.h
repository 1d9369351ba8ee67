#pragma once

#include <span>
#include <string>
#include <vector>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// One figure that stands for several benchmarks, in whose unit more is faster.
struct Aggregate {
  enum class Kind { kGeometricMean, kWorst };

  std::string name;
  Kind kind;
  /// Their names.
  std::vector<std::string> members;

  /// With a code path after each name.
  Aggregate on_path(const std::string& path) const;

  /// A result for each variant that all members have run. It fails if one of them did, or has another unit.
  /// The ends of its interval are found from theirs as its value is, which errs on the wide side.
  std::vector<Result> of(std::span<const Result> results, double threshold) const;
};

}  // namespace warpfuse::measure
