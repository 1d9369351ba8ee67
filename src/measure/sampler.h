#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "measure/timer.h"
#include "measure/workload.h"

namespace warpfuse::measure {

/// Something to be timed, and the means to time it.
struct Entrant {
  std::shared_ptr<Timer> timer;
  /// May be asked several times, and should then allocate anew.
  std::function<std::unique_ptr<Workload>()> prepare;
  /// Optional. Is lent a warm workload's call once, after some timing and before verify().
  std::function<void(const Call&)> inspect;
  /// Optional.
  Call between_samples;
};

/// What was found of an entrant.
struct Series {
  std::vector<Sample> samples;
  double first_call_s = 0;
  std::vector<Check> checks;
  std::optional<Estimate> speedup;

  bool is_wrong() const;
};

/// Takes samples of one entrant, each of enough calls to make the timer's own cost negligible.
class Sampler {
 public:
  /// `entrant` outlives it.
  explicit Sampler(const Entrant& entrant) : entrant_(&entrant) {}

  /// Prepares a workload and makes its first call, whose seconds it returns.
  double set_up();
  void tear_down() { workload_.reset(); }
  /// Until times and clocks have settled, or for about `most_s`. Finds the size of a sample on the way.
  void warm_up(double most_s);
  Sample sample();
  /// Nothing is timed after this, until the next set_up().
  std::vector<Check> verify();

  double now_s() const { return entrant_->timer->now_s(); }

 private:
  void call() { workload_->run(calls_made_++); }
  Sample time_calls();

  const Entrant* entrant_;
  std::unique_ptr<Workload> workload_;
  int64_t calls_made_ = 0;
  int64_t calls_per_sample_ = 1;
};

}  // namespace warpfuse::measure
