// The flags of the commands that time benchmarks.
#pragma once

#include "cli/changes.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::cli {

struct TimingFlags {
  /// The command's `own` options, and then these.
  std::vector<Option> options(std::vector<Option> own);

  // These throw UsageError.
  measure::Options harness_options(const CommonOptions& common) const;
  Changes baseline() const;
  std::vector<Fact> tags() const;

 private:
  measure::Options options_;
  measure::Cache cache_ = measure::Cache::kHot;
  std::vector<std::string> changes_;
  std::vector<std::string> tags_;
};

/// A run as --json writes it.
Results results_of(const measure::Run& run);

}  // namespace warpfuse::cli
