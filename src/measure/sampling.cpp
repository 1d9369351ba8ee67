#include "measure/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "measure/statistics.h"
#include "measure/throttling.h"
#include "warpfuse/base/portable.h"

namespace warpfuse::measure {
namespace {

// Some 100 ms, so that a steady moment is not mistaken for a steady device.
constexpr size_t kFewestPreciseSamples = 21;
constexpr size_t kMostSamples = 2000;
// Both even, so that each of two entrants is set up first as often as the other.
constexpr int kFewestSetUps = 6;
constexpr int kMostSetUps = 12;
// Outliers use up a set-up's time just when its median needs more rounds, so it may run over to get this
// many.
constexpr size_t kRobustRounds = 16;
constexpr double kOvertime = 2;
constexpr size_t kMostRoundsPerSetUp = 200;
constexpr int kRaceLaps = 4;
constexpr int kRoundsPerLap = 6;

using Samples = std::vector<Sample>;

/// Where the options count calls, the share of each of so many samples.
std::optional<int64_t> sample_calls(const Options& options, int64_t samples) {
  return options.timed_calls ? std::optional(ceil_div(*options.timed_calls, samples)) : std::nullopt;
}

double sampling_seconds(const Options& options) { return options.timed_calls ? 0 : options.seconds; }

std::vector<double> seconds_of(const Samples& samples) {
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), &Sample::call_seconds);
  return seconds;
}

/// One for each round that both took part in.
std::vector<double> log_speedups(const Samples& baseline, const Samples& other, bool drops_throttled) {
  std::vector<double> logs;
  for (size_t i = 0; i < std::min(baseline.size(), other.size()); ++i) {
    if (drops_throttled && (is_throttled(baseline[i]) || is_throttled(other[i]))) continue;
    logs.push_back(std::log(baseline[i].call_seconds / other[i].call_seconds));
  }
  return logs.empty() ? log_speedups(baseline, other, false) : logs;
}

/// One entrant against another, over the set-ups.
class Duel {
 public:
  /// Takes a set-up's samples, and from the second on gives the speedup so far.
  std::optional<Estimate> add(const Samples& baseline, const Samples& other, const Options& options) {
    logs_.push_back(median(log_speedups(baseline, other, options.drops_throttled)));
    return logs_.size() > 1 ? std::optional(ratio_from_logs(logs_)) : std::nullopt;
  }

 private:
  std::vector<double> logs_;
};

/// Several samplers that take turns.
class Rounds {
 public:
  Rounds(std::span<const Entrant> entrants, const Options& options)
      : options_(options), running_(entrants.size()), random_(options.seed) {
    for (const Entrant& entrant : entrants)
      samplers_.emplace_back(entrant, sample_calls(options, int64_t{2} * kFewestSetUps));
    std::iota(running_.begin(), running_.end(), 0);
  }

  Sampler& operator[](size_t entrant) { return samplers_[entrant]; }
  /// In ascending order.
  const std::vector<size_t>& running() const { return running_; }

  void retire(const std::function<bool(size_t)>& is_out) {
    std::erase_if(running_, [&](size_t entrant) {
      if (!is_out(entrant)) return false;
      samplers_[entrant].tear_down();
      return true;
    });
  }

  /// Returns the seconds of each first call.
  std::vector<double> set_up_and_warm() {
    std::vector<double> first_call_s;
    for (Sampler& sampler : samplers_) first_call_s.push_back(sampler.set_up());
    for (Sampler& sampler : samplers_) sampler.warm_up(options_);
    return first_call_s;
  }

  void set_up_again(bool backwards) {
    std::vector<size_t> order = running_;
    if (backwards) std::ranges::reverse(order);
    for (const size_t entrant : order) samplers_[entrant].tear_down();
    for (const size_t entrant : order) samplers_[entrant].set_up();
    for (const size_t entrant : order) samplers_[entrant].sample();
  }

  /// A round in a random order and then one in its reverse, which cancels a steady drift.
  void run_two(std::vector<Samples>& samples) {
    std::vector<size_t> order = running_;
    std::ranges::shuffle(order, random_);
    for (int round = 0; round < 2; ++round, std::ranges::reverse(order)) {
      for (const size_t entrant : order) samples[entrant].push_back(samplers_[entrant].sample());
    }
  }

  /// For about `seconds` of each running entrant's.
  std::vector<Samples> run_for(double seconds) {
    std::vector<Samples> samples(samplers_.size());
    const double start_s = samplers_.front().now_s();
    const auto is_enough = [&](size_t rounds) {
      const double each_s = (samplers_.front().now_s() - start_s) / static_cast<double>(running_.size());
      return each_s >= (rounds < kRobustRounds ? kOvertime : 1) * seconds || rounds >= kMostRoundsPerSetUp ||
             is_interrupted(options_);
    };
    do {
      run_two(samples);
    } while (!is_enough(samples[running_.front()].size()));
    for (Samples& own : samples) flag_low_clocks(own);
    return samples;
  }

 private:
  const Options& options_;
  std::vector<Sampler> samplers_;
  std::vector<size_t> running_;
  std::mt19937 random_;
};

}  // namespace

Series sample_alone(const Entrant& entrant, const Options& options) {
  Sampler sampler(entrant, sample_calls(options, kFewestSamples));
  Series series{.first_call_s = sampler.set_up()};
  sampler.warm_up(options);

  const double end_s = sampler.now_s() + sampling_seconds(options);
  const auto is_enough = [&](const Samples& samples) {
    if (std::ssize(samples) < kFewestSamples) return false;
    if (samples.size() >= kMostSamples || sampler.now_s() >= end_s || is_interrupted(options)) return true;
    const Samples kept = options.drops_throttled ? without_throttled(samples) : samples;
    return kept.size() >= kFewestPreciseSamples &&
           relative_error(median_with_interval(seconds_of(kept))) <= options.precision;
  };
  while (!is_enough(series.samples)) series.samples.push_back(sampler.sample());
  flag_low_clocks(series.samples);
  sampler.verify(series);
  return series;
}

std::vector<Series> sample_in_turns(std::span<const Entrant> entrants, const Options& options) {
  Rounds rounds(entrants, options);
  std::vector<Series> all;
  for (const double seconds : rounds.set_up_and_warm()) all.push_back({.first_call_s = seconds});

  std::vector<Duel> over_first(entrants.size());
  std::vector<Duel> over_opponent(entrants.size());
  const auto is_precise = [&](size_t entrant) {
    const std::optional<Estimate>& speedup = all[entrant].speedup;
    return !speedup || relative_error(*speedup) <= options.precision;
  };
  double spent_s = 0;  // for each entrant
  for (int set_ups = 1; set_ups <= kMostSetUps && !rounds.running().empty(); ++set_ups) {
    if (set_ups > 1) rounds.set_up_again(/*backwards=*/set_ups % 2 == 0);
    const double start_s = rounds[0].now_s();
    const std::vector<Samples> samples = rounds.run_for(sampling_seconds(options) / kMostSetUps);
    spent_s += (rounds[0].now_s() - start_s) / static_cast<double>(rounds.running().size());
    if (set_ups == 1) {
      for (const size_t entrant : rounds.running()) rounds[entrant].verify(all[entrant]);
      rounds.retire([&](size_t entrant) { return all[entrant].is_wrong(); });
    }
    for (const size_t entrant : rounds.running()) {
      std::ranges::copy(samples[entrant], std::back_inserter(all[entrant].samples));
      if (entrant != 0 && !all.front().is_wrong())
        all[entrant].speedup = over_first[entrant].add(samples.front(), samples[entrant], options);
      if (const auto& opponent = entrants[entrant].opponent; opponent && !all[*opponent].is_wrong())
        all[entrant].speedup_over_opponent =
            over_opponent[entrant].add(samples[*opponent], samples[entrant], options);
    }
    if (set_ups > 2 && is_interrupted(options)) break;
    if (set_ups < kFewestSetUps || set_ups % 2 == 1) continue;
    if (spent_s >= sampling_seconds(options) || std::ranges::all_of(rounds.running(), is_precise)) break;
  }
  return all;
}

std::vector<double> race(std::span<const Entrant> entrants, const Options& options) {
  Rounds rounds(entrants, options);
  rounds.set_up_and_warm();
  std::vector<Samples> samples(entrants.size());
  std::vector<Estimate> logs(entrants.size());
  for (int lap = 0; lap < kRaceLaps && rounds.running().size() > 1; ++lap) {
    for (int round = 0; round < kRoundsPerLap; round += 2) rounds.run_two(samples);
    for (const size_t entrant : rounds.running())
      logs[entrant] = median_with_interval(log_speedups(samples.front(), samples[entrant], false));
    const double surely_reached = std::ranges::max(logs, {}, &Estimate::low).low;
    rounds.retire([&](size_t entrant) { return entrant != 0 && logs[entrant].high < surely_reached; });
    if (is_interrupted(options)) break;
  }
  std::vector<double> speedups;
  speedups.reserve(logs.size());
  for (const Estimate& log : logs) speedups.push_back(std::exp(log.value));
  return speedups;
}

}  // namespace warpfuse::measure
