// Times the kernels of one problem after another.
#pragma once

#include <functional>

#include "cli/profile/kernel_flags.h"
#include "cli/profile/row.h"
#include "linalg/bench/trial.h"
#include "measure/harness.h"

namespace warpfuse::cli {

class Profiler {
 public:
  struct Choices {
    bool times_ours = true;
    bool times_opponent = true;
    bool verifies = true;
    /// Before timing, and for good.
    bool tunes = false;
    measure::Cache cache = measure::Cache::kHot;
  };
  using RowHandler = std::function<void(ProfileRow)>;

  Profiler(Device device, const measure::Options& options, KernelFlags kernels, const Choices& choices);

  /// Gives each row as soon as it is known. A failure becomes a row, and costs no other.
  void profile(int64_t problem, const linalg::Case& subject, const RowHandler& handle);

 private:
  void tune(const measure::Benchmark& benchmark);
  void profile_usual(const linalg::Trial& trial, const measure::Benchmark& benchmark, ProfileRow row,
                     const RowHandler& handle);
  void profile_selected(const linalg::Trial& trial, const measure::Benchmark& benchmark,
                        const ProfileRow& blank, const RowHandler& handle);
  measure::Result run(measure::Benchmark benchmark, std::string label = {});

  Device device_;
  measure::Harness harness_;
  KernelFlags kernels_;
  Choices choices_;
};

}  // namespace warpfuse::cli
