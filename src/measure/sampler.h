#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "measure/timer.h"
#include "measure/workload.h"

namespace warpfuse::measure {

bool is_interrupted(const Options& options);

/// Something to be timed, and the means to time it.
struct Entrant {
  std::shared_ptr<Timer> timer;
  /// May be asked several times, and should then allocate anew.
  std::function<std::unique_ptr<Workload>()> prepare;
  /// Optional. Is lent a warm workload's call once, after some timing and before verify().
  std::function<void(const Call&)> inspect;
  /// Optional.
  Call between_samples;
  /// Optional. The place of another entrant, which this one is to be held against too.
  std::optional<size_t> opponent;
};

/// What was found of an entrant.
struct Series {
  std::vector<Sample> samples;
  double first_call_s = 0;
  std::vector<Check> checks;
  std::string kernel;
  std::optional<Estimate> speedup;
  std::optional<Estimate> speedup_over_opponent;

  bool is_wrong() const;
};

/// Takes samples of one entrant, each of enough calls to make the timer's own cost negligible.
class Sampler {
 public:
  /// `entrant` outlives it. With `sample_calls`, that is the least size of a sample, however long it takes.
  explicit Sampler(const Entrant& entrant, std::optional<int64_t> sample_calls = {})
      : entrant_(&entrant), sample_calls_(sample_calls) {}

  /// Prepares a workload and makes its first call, whose seconds it returns.
  double set_up();
  void tear_down();
  /// Until times and clocks have settled, or for about half of the options' seconds, unless they give a
  /// count. Finds the size of a sample on the way.
  void warm_up(const Options& options);
  Sample sample();
  /// Nothing is timed after this, until the next set_up().
  void verify(Series& series);

  double now_s() const { return entrant_->timer->now_s(); }

 private:
  void call() { workload_->run(calls_made_++); }
  void run_burst() { burst_.run ? burst_.run() : call(); }
  /// Its seconds are those of a burst.
  Sample time_bursts();
  int64_t bursts_in_a_sample(double burst_seconds) const;

  const Entrant* entrant_;
  std::optional<int64_t> sample_calls_;
  std::unique_ptr<Workload> workload_;
  /// A single call, unless the workload has better.
  Burst burst_;
  int64_t calls_made_ = 0;
  int64_t bursts_per_sample_ = 1;
};

}  // namespace warpfuse::measure
