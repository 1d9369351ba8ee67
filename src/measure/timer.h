#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "warpfuse/measure/measure.h"

namespace warpfuse::measure {

using Call = std::function<void()>;

struct Sample {
  double call_seconds;
  Reading reading;
};

/// The clocks and sensors of one stream. Tests put a simulated machine in its place.
class Timer {
 public:
  virtual ~Timer() = default;

  /// The host's clock.
  virtual double now_s() const;
  /// Returns once all that was queued is done.
  virtual void wait() {}
  /// The most that one sample may hold.
  virtual int64_t most_calls() const { return INT64_MAX; }
  /// Times so many calls together, and waits for them.
  virtual Sample time(int64_t calls, const Call& call) = 0;
};

std::unique_ptr<Timer> make_timer(const Stream& stream, Cache cache, Clock clock);

}  // namespace warpfuse::measure
