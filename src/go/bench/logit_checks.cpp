#include "go/bench/logit_checks.h"

#include <cmath>
#include <optional>

#include "go/bench/reference.h"
#include "warpfuse/go/network.h"

namespace warpfuse::go {
namespace {

class RelativeError {
 public:
  void add(const float* found, const float* expected, int count) {
    for (int i = 0; i < count; ++i) {
      errors_ += std::pow(double{found[i]} - expected[i], 2);
      squares_ += std::pow(double{expected[i]}, 2);
    }
  }

  double rms() const { return std::sqrt(errors_ / squares_); }

 private:
  double errors_ = 0;
  double squares_ = 0;
};

}  // namespace

std::vector<measure::Check> check_logits(const Device& device, const Model& model,
                                         std::span<const Features> positions,
                                         std::span<const Logits> logits) {
  // Each of some hundred layers rounds its inputs and weights, to 11 bits or to 24 and through Winograd's
  // sums.
  const double limit = device.is_gpu() ? 1e-2 : 1e-4;
  // The reference takes seconds for one position.
  const int64_t stride = std::ssize(positions) / (device.is_gpu() ? 4 : 1) + 1;
  std::optional<Evaluator> on_cpu;
  if (device.is_gpu()) on_cpu.emplace(Network(Device({.device = "cpu"}), model, {.max_batch = 1}));
  RelativeError policy, ownership, values;
  for (int64_t i = std::ssize(positions) - 1; i >= 0; i -= stride) {
    Logits expected;
    if (on_cpu) {
      on_cpu->evaluate(positions.subspan(i, 1), {&expected, 1});
    } else {
      expected = reference_logits(model, positions[i]);
    }
    const int points = positions[i].width * positions[i].height;
    for (int kind = 0; kind < kPolicies; ++kind)
      policy.add(logits[i].policy[kind], expected.policy[kind], points);
    ownership.add(logits[i].ownership, expected.ownership, points);
    values.add(logits[i].pass, expected.pass, kPolicies);
    values.add(logits[i].outcomes, expected.outcomes, kOutcomes);
    values.add(logits[i].score, expected.score, kScoreOutputs);
  }
  return {{"relative RMS error of the policy's logits", policy.rms(), limit},
          {"relative RMS error of the ownership's logits", ownership.rms(), limit},
          {"relative RMS error of the other logits", values.rms(), limit}};
}

}  // namespace warpfuse::go
