#include "warpfuse/field/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include "base/stopwatch.h"

namespace warpfuse::field {

Fit::Fit(Stream stream, Model model, int64_t batch, uint32_t seed)
    : stream_(std::move(stream)),
      model_(std::make_unique<Model>(std::move(model))),
      trainer_(*model_),
      schedule_{batch, seed} {
  if (batch < 1 || batch > kMaxBatch) {
    throw ConfigError(fmt::format("a batch holds 1 to {} samples, not {}", kMaxBatch, batch));
  }
}

void Fit::resume(const TrainerState& state) {
  trainer_.set_state(stream_, state);
  progress_ = {trainer_.steps(stream_), trainer_.loss(stream_)};
}

void Fit::cool_down(int64_t steps, int64_t end) {
  if (steps < 0 || steps > end) {
    throw ConfigError(fmt::format("a cool-down takes 0 to all {} of the steps, not {}", end, steps));
  }
  schedule_.cooling_steps = steps;
  schedule_.end = end;
}

float Fit::learning_rate() const {
  const float full = model_->config().optimizer.learning_rate();
  const int64_t steps_left = std::max<int64_t>(schedule_.end - progress_.steps, 1);
  if (steps_left >= schedule_.cooling_steps) return full;
  return full * static_cast<float>(steps_left) / static_cast<float>(schedule_.cooling_steps);
}

void Fit::train(int64_t steps, const std::function<bool(const FitProgress&)>& keep_going) {
  constexpr double kSecondsBetweenChecks = 0.1;
  for (int64_t burst = 1; steps > 0;) {
    const Stopwatch stopwatch;
    for (int64_t i = 0; i < burst && steps > 0; ++i, --steps, ++progress_.steps) {
      const Batch batch = draw(progress_.steps);
      trainer_.set_learning_rate(learning_rate());
      trainer_.train_step(stream_, batch.input, batch.target, batch.pdf);
    }
    progress_.loss = trainer_.loss(stream_);
    const double elapsed_s = stopwatch.seconds();
    if (keep_going && !keep_going(progress_)) return;
    burst = elapsed_s < kSecondsBetweenChecks ? 2 * burst : std::max<int64_t>(1, burst / 2);
  }
}

void Fit::check_converging(double squared_error, double squared_target) const {
  constexpr double kRunawayFactor = 100;
  if (squared_error <= kRunawayFactor * kRunawayFactor * (squared_target + 1)) return;
  throw DivergenceError(fmt::format(
      "training diverged: the model misses its target by {:.2g}; lower optimizer.learning_rate (now {})",
      std::sqrt(squared_error), model_->config().optimizer.learning_rate()));
}

}  // namespace warpfuse::field
