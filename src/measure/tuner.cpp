#include "measure/tuner.h"

#include <algorithm>
#include <atomic>

#include "runtime/cpu.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

// One round of compiling on 16 cores.
constexpr size_t kMostCompiled = 16;
// Forecasts are rough, so only what they find far behind is given up.
constexpr double kHopelessCost = 2;
// Each holds its own inputs and workspace.
constexpr size_t kChallengersPerHeat = 4;

bool is_running(const Candidate& candidate) { return candidate.rejection.empty(); }

/// Those still running come first.
std::vector<Candidate> prune(const SearchSpace& space, const std::vector<Settings>& all) {
  std::vector<Candidate> candidates;
  for (const Settings& settings : all) {
    const Forecast forecast = space.forecast(settings);
    if (forecast.obstacle.empty() && settings != space.defaults)
      candidates.push_back({settings, forecast.cost});
  }
  if (candidates.empty()) return candidates;
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
  const double lowest = candidates.front().cost;
  for (size_t i = 0; i < candidates.size(); ++i) {
    candidates[i].cost /= lowest;
    if (i >= kMostCompiled || candidates[i].cost > kHopelessCost) candidates[i].rejection = kForecastSlow;
  }
  return candidates;
}

void compile(const SearchSpace& space, std::vector<Candidate>& candidates) {
  const int64_t n_compiled = std::ranges::count_if(candidates, is_running);
  std::atomic<int64_t> n_failed = 0;
  cpu::parallel_for(cpu::available_threads(), n_compiled, [&](int64_t i, int /*worker*/) {
    try {
      candidates[i].rejection = space.compile(candidates[i].settings);
    } catch (const DeviceError& error) {
      // When most fail, the fault is the compiler's, and a race of the rest would say little.
      if (2 * ++n_failed > n_compiled) throw;
      candidates[i].rejection = error.what();
    }
  });
}

class Contest {
 public:
  Contest(Harness& harness, const Variant& variant, const SearchSpace& space)
      : harness_(harness), variant_(variant), space_(space) {}

  void race(std::vector<Candidate>& candidates) const {
    const auto rejected = std::stable_partition(candidates.begin(), candidates.end(), is_running);
    for (std::span rest(candidates.begin(), rejected);
         !rest.empty() && !is_interrupted(harness_.options());) {
      const std::span heat = rest.first(std::min(rest.size(), kChallengersPerHeat));
      std::vector<Variant> variants = {untuned()};
      for (const Candidate& candidate : heat) variants.push_back(tuned(candidate.settings));
      const std::vector<double> speedups = harness_.race(variants);
      for (size_t i = 0; i < heat.size(); ++i) heat[i].speedup = speedups[i + 1];
      rest = rest.subspan(heat.size());
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::speedup);
  }

  /// Goes down the candidates until one is right.
  void decide(TuningOutcome& outcome) const {
    for (Candidate& candidate : outcome.candidates) {
      if (candidate.speedup <= 1) break;
      outcome.finalists = run({untuned(), tuned(candidate.settings)});
      if (const std::optional<Ratio>& ratio = outcome.finalists.back().ratio) {
        if (ratio->verdict == Verdict::kFaster) outcome.winner = candidate.settings;
        return;
      }
      candidate.rejection = kWrongResults;
      candidate.speedup = 0;
    }
    outcome.finalists = run({untuned()});
  }

 private:
  Variant with(std::string label, std::vector<Tuning> tunings) const {
    Variant variant{std::move(label), variant_.benchmark, variant_.device.with_tunings(std::move(tunings)),
                    variant_.cache};
    variant.benchmark.opponent.reset();
    return variant;
  }
  Variant untuned() const { return with("untuned", {}); }
  Variant tuned(const Settings& settings) const {
    return with(to_string(settings), {space_.tuning(settings)});
  }

  std::vector<Result> run(const std::vector<Variant>& variants) const {
    std::vector<Result> results = harness_.run(variants);
    if (!results.front().estimate)
      throw Error("it gives wrong results even untuned; `warpfuse bench` shows the checks that fail");
    return results;
  }

  Harness& harness_;
  const Variant& variant_;
  const SearchSpace& space_;
};

}  // namespace

TuningOutcome tune(Harness& harness, const Variant& variant, const SearchSpace& space) {
  const std::vector<Settings> all = all_settings(space.parameters);
  TuningOutcome outcome{.combinations = std::ssize(all), .candidates = prune(space, all)};
  compile(space, outcome.candidates);
  const Contest contest(harness, variant, space);
  contest.race(outcome.candidates);
  contest.decide(outcome);
  std::ranges::stable_sort(outcome.candidates, std::greater(), &Candidate::speedup);
  return outcome;
}

}  // namespace warpfuse::measure
