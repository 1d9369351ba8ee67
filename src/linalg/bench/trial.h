// A case as the harness times it.
#pragma once

#include <memory>
#include <string>

#include "linalg/bench/case.h"
#include "linalg/plan.h"
#include "measure/benchmark.h"

namespace warpfuse::linalg {

/// Everything made from one trial shares its data and its opponent's choice of kernel, which are found when
/// first needed. On a GPU, all are timed as graphs of calls back to back, on one set of arrays.
class Trial {
 public:
  /// Throws as problem_of does.
  explicit Trial(const Case& subject, bool is_checked = true);

  const Problem& problem() const;

  /// In TFLOP/s, through a Context, and against cuBLAS or cuDNN.
  measure::Benchmark benchmark(std::string name) const;
  /// To take the place of the benchmark's own.
  measure::WorkloadMaker workload_of(std::shared_ptr<const Plan> plan) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace warpfuse::linalg
