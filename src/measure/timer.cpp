#include "measure/timer.h"

#include <utility>

#include "base/stopwatch.h"
#include "measure/cache_sweep.h"
#include "measure/core_waits.h"
#include "measure/gpu_instruments.h"

namespace warpfuse::measure {
namespace {

/// Times the CPU's work, or the queueing of a GPU's.
class HostTimer final : public Timer {
 public:
  explicit HostTimer(Stream stream) : stream_(std::move(stream)) {}

  void wait() override { stream_.synchronize(); }
  /// More could fill a GPU's queue, which would make the host wait.
  int64_t most_calls() const override { return stream_.device().is_gpu() ? 100 : INT64_MAX; }

  Sample time(int64_t calls, const Call& call) override {
    const double start_s = now_s();
    for (int64_t i = 0; i < calls; ++i) call();
    const double seconds = now_s() - start_s;
    wait();
    return {seconds / static_cast<double>(calls),
            {.at_s = start_s, .core_wait = core_waits_.share_since_last()}};
  }

 private:
  Stream stream_;
  CoreWaits core_waits_;
};

class ColdTimer final : public Timer {
 public:
  ColdTimer(const Stream& stream, std::unique_ptr<Timer> timer) : sweep_(stream), timer_(std::move(timer)) {}

  void wait() override { timer_->wait(); }
  int64_t most_calls() const override { return 1; }

  Sample time(int64_t calls, const Call& call) override {
    sweep_.run();
    return timer_->time(calls, call);
  }

 private:
  CacheSweep sweep_;
  std::unique_ptr<Timer> timer_;
};

}  // namespace

double Timer::now_s() const {
  static const Stopwatch stopwatch;
  return stopwatch.seconds();
}

std::unique_ptr<Timer> make_timer(const Stream& stream, Cache cache, Clock clock) {
  std::unique_ptr<Timer> timer = stream.device().is_gpu() && clock == Clock::kDevice
                                     ? make_gpu_timer(stream)
                                     : std::make_unique<HostTimer>(stream);
  return cache == Cache::kCold ? std::make_unique<ColdTimer>(stream, std::move(timer)) : std::move(timer);
}

}  // namespace warpfuse::measure
