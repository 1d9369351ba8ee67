#include "measure/sampler.h"

#include <algorithm>
#include <cmath>

#include "measure/statistics.h"
#include "warpfuse/base/portable.h"

namespace warpfuse::measure {
namespace {

constexpr double kSampleSeconds = 0.005;
// An idle GPU can hold a low clock steadily for some tens of milliseconds before it raises it.
constexpr double kLeastWarmUpSeconds = 0.1;
constexpr int kSettlingSamples = 8;
// Below any timer's resolution. Ratios need times above zero.
constexpr double kShortestCallSeconds = 1e-12;

bool ends_settled(const std::vector<double>& series) {
  return std::ssize(series) >= kSettlingSamples && has_settled(std::span(series).last(kSettlingSamples));
}

}  // namespace

bool is_interrupted(const Options& options) { return options.is_interrupted && options.is_interrupted(); }

bool Series::is_wrong() const { return !std::ranges::all_of(checks, &Check::passed); }

double Sampler::set_up() {
  workload_ = entrant_->prepare();
  calls_made_ = 0;
  entrant_->timer->wait();
  const double start_s = now_s();
  call();
  entrant_->timer->wait();
  const double first_call_s = now_s() - start_s;
  if (const int64_t most_calls = entrant_->timer->most_calls(); most_calls > 1)
    burst_ = workload_->burst(sample_calls_.value_or(most_calls)).value_or(Burst{});
  return first_call_s;
}

void Sampler::tear_down() {
  burst_ = {};
  workload_.reset();
}

int64_t Sampler::bursts_in_a_sample(double burst_seconds) const {
  return std::min<int64_t>(entrant_->timer->most_calls(),
                           sample_calls_ ? ceil_div(*sample_calls_, burst_.calls)
                                         : std::llround(std::ceil(kSampleSeconds / burst_seconds)));
}

void Sampler::warm_up(const Options& options) {
  if (options.warm_up_calls) {
    for (int64_t i = 0; i < *options.warm_up_calls && !is_interrupted(options); ++i) call();
    bursts_per_sample_ = bursts_in_a_sample(time_bursts().call_seconds);
    return;
  }
  const double start_s = now_s();
  std::vector<double> seconds;
  std::vector<double> clocks;
  while (true) {
    const Sample sample = time_bursts();
    seconds.push_back(sample.call_seconds);
    clocks.push_back(sample.reading.sm_mhz.value_or(1));
    const int64_t doubled = 2 * bursts_per_sample_;
    const int64_t wanted = bursts_in_a_sample(sample.call_seconds);
    bursts_per_sample_ = sample_calls_ ? wanted : std::min(wanted, doubled);
    const double elapsed_s = now_s() - start_s;
    const bool is_ready = bursts_per_sample_ < doubled && ends_settled(seconds) && ends_settled(clocks);
    if (elapsed_s >= kLeastWarmUpSeconds && (is_ready || elapsed_s >= options.seconds / 2)) return;
  }
}

Sample Sampler::sample() {
  if (entrant_->between_samples) entrant_->between_samples();
  Sample sample = time_bursts();
  sample.call_seconds /= static_cast<double>(burst_.calls);
  return sample;
}

Sample Sampler::time_bursts() {
  // Whatever ran last has had the caches, and a GPU's queue is empty. Long calls do not feel that.
  if (bursts_per_sample_ > 1 || burst_.run) run_burst();
  Sample sample = entrant_->timer->time(bursts_per_sample_, [this] { run_burst(); });
  sample.call_seconds = std::max(sample.call_seconds, kShortestCallSeconds);
  return sample;
}

void Sampler::verify(Series& series) {
  if (entrant_->inspect) entrant_->inspect([this] { call(); });
  // Entrants may share their outputs.
  call();
  entrant_->timer->wait();
  series.checks = workload_->verify();
  series.kernel = workload_->kernel();
}

}  // namespace warpfuse::measure
