// A machine whose time is a number, so that tests of timing are quick, repeatable, and know the truth.
#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "measure/sampler.h"

namespace warpfuse::measure {

struct Disturbances {
  /// The standard deviation of a sample's logarithm.
  double noise = 0;
  /// The share of samples that take two to ten times as long.
  double outliers = 0;
  /// The same as `noise`, for what a workload is stuck with until it is set up again.
  double placement = 0;
  /// How many times slower the machine is at a time. Its clock falls with it.
  std::function<double(double)> slowdown = [](double) { return 1.0; };
};

class SimulatedMachine {
 public:
  static constexpr double kMhz = 2000;

  explicit SimulatedMachine(Disturbances disturbances = {}, uint32_t seed = 1)
      : disturbances_(std::move(disturbances)), random_(seed) {}

  double now_s() const { return now_s_; }
  std::unique_ptr<Timer> timer() { return std::make_unique<SimulatedTimer>(*this); }

  std::unique_ptr<Workload> workload(double call_s, bool is_right = true) {
    return std::make_unique<SimulatedWorkload>(*this, call_s * factor(disturbances_.placement), is_right);
  }
  Entrant entrant(double call_s, bool is_right = true) {
    return {timer(), [=, this] { return workload(call_s, is_right); }};
  }

 private:
  struct SimulatedTimer final : Timer {
    explicit SimulatedTimer(SimulatedMachine& owner) : machine(owner) {}

    double now_s() const override { return machine.now_s_; }
    Sample time(int64_t calls, const Call& call) override {
      const Disturbances& disturbances = machine.disturbances_;
      const double start_s = now_s();
      for (int64_t i = 0; i < calls; ++i) call();
      double seconds = (now_s() - start_s) * machine.factor(disturbances.noise);
      if (std::bernoulli_distribution(disturbances.outliers)(machine.random_))
        seconds *= std::uniform_real_distribution(2.0, 10.0)(machine.random_);
      machine.now_s_ = start_s + seconds;
      return {seconds / static_cast<double>(calls), {start_s, kMhz / disturbances.slowdown(start_s)}};
    }

    SimulatedMachine& machine;
  };

  struct SimulatedWorkload final : Workload {
    SimulatedWorkload(SimulatedMachine& owner, double seconds, bool right)
        : machine(owner), call_s(seconds), is_right(right) {}

    void run(int64_t /*call*/) override {
      machine.now_s_ += call_s * machine.disturbances_.slowdown(machine.now_s_);
    }
    std::vector<Check> verify() override { return {{"answer", is_right ? 0.0 : 1.0, 0.5}}; }

    SimulatedMachine& machine;
    double call_s;
    bool is_right;
  };

  double factor(double deviation) { return std::exp(deviation * std::normal_distribution()(random_)); }

  Disturbances disturbances_;
  std::mt19937 random_;
  double now_s_ = 0;
};

}  // namespace warpfuse::measure
