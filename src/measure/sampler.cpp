#include "measure/sampler.h"

#include <algorithm>
#include <cmath>

#include "measure/statistics.h"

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

bool Series::is_wrong() const { return !std::ranges::all_of(checks, &Check::passed); }

double Sampler::set_up() {
  workload_ = entrant_->prepare();
  calls_made_ = 0;
  entrant_->timer->wait();
  const double start_s = now_s();
  call();
  entrant_->timer->wait();
  return now_s() - start_s;
}

void Sampler::warm_up(double most_s) {
  const double start_s = now_s();
  std::vector<double> seconds;
  std::vector<double> clocks;
  while (true) {
    const Sample sample = time_calls();
    seconds.push_back(sample.call_seconds);
    clocks.push_back(sample.reading.sm_mhz.value_or(1));
    const int64_t doubled = 2 * calls_per_sample_;
    calls_per_sample_ = std::min<int64_t>({std::llround(std::ceil(kSampleSeconds / sample.call_seconds)),
                                           doubled, entrant_->timer->most_calls()});
    const double elapsed_s = now_s() - start_s;
    const bool is_ready = calls_per_sample_ < doubled && ends_settled(seconds) && ends_settled(clocks);
    if (elapsed_s >= kLeastWarmUpSeconds && (is_ready || elapsed_s >= most_s)) return;
  }
}

Sample Sampler::sample() {
  if (entrant_->between_samples) entrant_->between_samples();
  return time_calls();
}

Sample Sampler::time_calls() {
  // Whatever ran last has had the caches, and a GPU's queue is empty. Long calls do not feel that.
  if (calls_per_sample_ > 1) call();
  Sample sample = entrant_->timer->time(calls_per_sample_, [this] { call(); });
  sample.call_seconds = std::max(sample.call_seconds, kShortestCallSeconds);
  return sample;
}

std::vector<Check> Sampler::verify() {
  if (entrant_->inspect) entrant_->inspect([this] { call(); });
  // Entrants may share their outputs.
  call();
  entrant_->timer->wait();
  return workload_->verify();
}

}  // namespace warpfuse::measure
