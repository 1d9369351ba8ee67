#include "measure/sampling.h"

#include <gmock/gmock.h>

#include <map>

#include "measure/statistics.h"
#include "measure/summary.h"
#include "simulated_machine.h"

namespace warpfuse::measure {
namespace {

constexpr double kCallS = 1e-3;

Result time_on(SimulatedMachine& machine, const Options& options = {}) {
  return summarise(sample_alone(machine.entrant(kCallS), options), {}, Device({"cpu"}), options);
}

TEST(Alone, StopsEarlyOnlyIfTheIntervalIsTight) {
  SimulatedMachine quiet({.noise = 0.002});
  EXPECT_LE(relative_error(time_on(quiet).estimate.value()), 0.005);
  EXPECT_LT(quiet.now_s(), 0.3);

  SimulatedMachine noisy({.noise = 0.2});
  EXPECT_GT(relative_error(time_on(noisy).estimate.value()), 0.005);
  EXPECT_NEAR(noisy.now_s(), 1.15, 0.1);
}

TEST(Alone, WaitsForARisingClock) {
  SimulatedMachine machine({.slowdown = [](double t) { return 1 + std::max(0.0, 0.6 - 2 * t); }});
  const Result result = time_on(machine);
  EXPECT_NEAR(std::ranges::max(result.samples), 1000, 1e-6);
  EXPECT_TRUE(result.settled);
}

TEST(Alone, SaysSoIfTimesNeverSettle) {
  SimulatedMachine machine({.slowdown = [](double t) { return 1 + t; }});
  EXPECT_FALSE(time_on(machine).settled);
}

TEST(Alone, IgnoresOutliers) {
  SimulatedMachine machine({.noise = 0.005, .outliers = 0.2});
  EXPECT_NEAR(time_on(machine).call_us, 1000, 10);
}

TEST(Alone, FlagsOrDropsThrottledSamplesWhoseCyclesStayTheSame) {
  const Disturbances throttling{.noise = 1e-12, .slowdown = [](double t) { return t > 0.3 ? 1.25 : 1; }};
  SimulatedMachine first(throttling);
  const Result flagged = time_on(first, {.precision = 0});
  SimulatedMachine second(throttling);
  const Result dropped = time_on(second, {.precision = 0, .drops_throttled = true});

  EXPECT_NEAR(flagged.call_us, 1250, 1e-6);
  EXPECT_NEAR(dropped.call_us, 1000, 1e-6);
  EXPECT_EQ(flagged.throttled,
            std::ranges::count_if(flagged.readings, [](const Reading& at) { return at.at_s > 0.3; }));
  EXPECT_EQ(flagged.dropped, 0);
  EXPECT_EQ(dropped.dropped + std::ssize(dropped.samples), std::ssize(flagged.samples));
  for (const Result& result : {flagged, dropped})
    EXPECT_NEAR(result.call_cycles.value(), 1000 * SimulatedMachine::kMhz, 1e-3);
}

TEST(Alone, AnInterruptionLeavesAnInterval) {
  SimulatedMachine machine({.noise = 0.2});
  EXPECT_EQ(time_on(machine, {.is_interrupted = [] { return true; }}).samples.size(), kFewestSamples);
}

const std::map<std::string, Disturbances> kQuietMachines = {
    {"noise", {.noise = 0.01}},
    {"outliers", {.noise = 0.01, .outliers = 0.1}},
    {"heating", {.noise = 0.01, .slowdown = [](double t) { return 1 + 0.3 * t; }}},
    {"throttling", {.noise = 0.01, .slowdown = [](double t) { return std::fmod(t, 0.37) < 0.2 ? 1 : 1.3; }}},
    {"placement", {.noise = 0.01, .placement = 0.005}}};
const std::map<std::string, Disturbances> kSharedMachines = {
    {"noise", {.noise = 0.2, .outliers = 0.2}},
    {"neighbour", {.noise = 0.05, .slowdown = [](double t) { return 1.5 + 0.5 * std::sin(40 * t); }}},
    {"placement", {.noise = 0.01, .placement = 0.1}}};

int verdicts_in_200(Verdict verdict, const Disturbances& disturbances, double slowdown) {
  int count = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SimulatedMachine machine(disturbances, seed);
    const Options options{.seed = seed};
    const auto all =
        sample_in_turns(std::vector{machine.entrant(kCallS), machine.entrant(kCallS * slowdown)}, options);
    // With no threshold, the interval alone must keep its promise.
    count += judge(all[1].speedup.value(), 0).verdict == verdict ? 1 : 0;
  }
  return count;
}

TEST(InTurns, AThingRarelyDiffersFromItself) {
  for (const auto* machines : {&kQuietMachines, &kSharedMachines}) {
    for (const auto& [name, disturbances] : *machines)
      EXPECT_GE(verdicts_in_200(Verdict::kNoDifference, disturbances, 1), 192) << name;
  }
}

TEST(InTurns, FindsTwoPerCentOnAQuietMachine) {
  for (const auto& [name, disturbances] : kQuietMachines)
    EXPECT_GE(verdicts_in_200(Verdict::kSlower, disturbances, 1.02), 190) << name;
}

TEST(InTurns, FindsAHalfOnASharedMachine) {
  for (const auto& [name, disturbances] : kSharedMachines)
    EXPECT_GE(verdicts_in_200(Verdict::kFaster, disturbances, 0.5), 198) << name;
}

TEST(Race, RanksTheEntrants) {
  SimulatedMachine machine({.noise = 0.01, .outliers = 0.05});
  const auto near = [](double speedup) { return ::testing::DoubleNear(speedup, 0.03); };
  EXPECT_THAT(race(std::vector{machine.entrant(1e-3), machine.entrant(2e-3), machine.entrant(0.8e-3)}, {}),
              ::testing::ElementsAre(1, near(0.5), near(1.25)));
}

/// A call takes 10 us alone, but only 1 us in a burst of up to 50.
class Bursting final : public Workload {
 public:
  Bursting(SimulatedMachine& machine, int64_t& calls)
      : alone_(machine.workload(1e-5)), queued_(machine.workload(1e-6)), calls_(calls) {}

  void run(int64_t call) override { alone_->run(call); }
  std::optional<Burst> burst(int64_t most_calls) override {
    const int64_t calls = std::min<int64_t>(most_calls, 50);
    return Burst{calls, [=, this] {
                   for (int64_t i = 0; i < calls; ++i) queued_->run(calls_++);
                 }};
  }
  std::vector<Check> verify() override { return alone_->verify(); }

 private:
  std::unique_ptr<Workload> alone_;
  std::unique_ptr<Workload> queued_;
  int64_t& calls_;
};

TEST(Bursts, AreTimedForEachOfTheirCalls) {
  SimulatedMachine machine;
  int64_t calls = 0;
  const Series series =
      sample_alone({machine.timer(), [&] { return std::make_unique<Bursting>(machine, calls); }}, {});
  EXPECT_NEAR(series.samples.front().call_seconds, 1e-6, 1e-12);
}

TEST(Bursts, KeepToACountOfCalls) {
  for (const int64_t wanted : {1, 100, 10'000}) {
    SimulatedMachine machine;
    int64_t calls = 0;
    const Entrant entrant{machine.timer(), [&] { return std::make_unique<Bursting>(machine, calls); }};
    EXPECT_EQ(sample_alone(entrant, {.timed_calls = wanted, .warm_up_calls = 0}).samples.size(),
              kFewestSamples);
    EXPECT_GE(calls, wanted);
    // Each sample has a burst before it, and is rounded up to whole bursts.
    EXPECT_LE(calls, wanted + 14 * std::min<int64_t>(wanted, 50));
  }
}

}  // namespace
}  // namespace warpfuse::measure
