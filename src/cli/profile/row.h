// What is known of one kernel on one problem, in cutlass_profiler's terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "linalg/bench/case.h"
#include "linalg/tiling.h"
#include "warpfuse/measure/result.h"

namespace warpfuse::cli {

inline constexpr const char* kOurProvider = "warpfuse";

struct ProfileRow {
  /// Counts from 1.
  int64_t problem = 0;
  linalg::Case subject;
  std::string provider = kOurProvider;
  /// On a GPU, for our kernels.
  std::optional<linalg::Tiling> tiling;
  /// 0 if unknown.
  double waves = 0;
  measure::Result result;

  /// "passed", "incorrect", "not_verified", "failed" or, for an opponent that cannot run, "not_supported".
  std::string disposition() const;
  /// The row of the result's opponent, if it has one.
  std::optional<ProfileRow> opponent() const;
};

/// "gemm" or "conv2d".
std::string operation_of(const linalg::Case& subject);

/// The values of the flags that ask for just this case.
std::vector<Fact> flags_of(const linalg::Case& subject);

/// Those as they would be typed, less the ones that are at their usual values.
std::string name_of(const linalg::Case& subject);

}  // namespace warpfuse::cli
