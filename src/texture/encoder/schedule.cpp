// Its constants were fitted to the three materials of the benchmarks, over runs of 100 to 100,000 steps.
#include "texture/encoder/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random_bits.h"

namespace warpfuse::texture {

struct Recipe {
  /// The share of the steps that the first phase has.
  double settling;
  /// Learning rates: of latents in a run of 100 passes, and of the network in one of 6,000 steps.
  double latent_rate;
  double weight_rate;
  double tap_rate;
  double first_sharpness;
  double last_sharpness;
  double last_noise;
};

namespace {

constexpr Recipe kFixedRate = {0.33, 0.4, 0.0022, 0.004, 1.2, 9, 0.3};
// With less noise or sharpness at its end, the network learns to read what latents at 0 are about to lose.
constexpr Recipe kVariableRate = {0.5, 0.23, 0.0013, 0.004, 2.2, 18, 0.65};
constexpr double kFrozenShare = 0.03;
constexpr int64_t kRounds = 100;

/// By the golden ratio, any run of patches is spread evenly over all of them.
int scattering_stride(int patches) {
  auto stride = static_cast<int>(patches / std::numbers::phi);
  while (std::gcd(stride, patches) != 1) ++stride;
  return stride;
}

field::optim::AdamRule adam_rule(float beta1, float beta2, float epsilon) {
  return {.rate_factor = 1,
          .beta1 = beta1,
          .beta2 = beta2,
          .log_beta1 = std::log(beta1),
          .log_beta2 = std::log(beta2),
          .epsilon = epsilon};
}

}  // namespace

Schedule::Schedule(const Options& options, int64_t steps, int patches, int batch, bool is_fixed_rate,
                   double step_size)
    : recipe_(is_fixed_rate ? kFixedRate : kVariableRate),
      seed_(~options.seed),
      steps_(steps),
      hardening_(std::llround(recipe_.settling * static_cast<double>(steps))),
      freezing_(std::llround((1 - kFrozenShare) * static_cast<double>(steps))),
      // A latent answers a revision only at its next turn, so a round is a pass if the run has enough of
      // those.
      round_(
          std::max({int64_t{4}, steps / kRounds, std::min<int64_t>(ceil_div(patches, batch), steps / 24)})),
      patches_(patches) {
  // Long runs do best with lower rates, and so do those too short to recover from a latent's first moves.
  const double passes = static_cast<double>(steps) * batch / patches;
  const double latent_rate = options.latent_rate_factor * recipe_.latent_rate * std::pow(passes / 100, -0.2) *
                             std::min(1.0, std::pow(passes / 60, 0.7));
  const double network_factor =
      options.network_rate_factor * std::pow(std::max(static_cast<double>(steps), 300.0) / 6000, -0.25);
  // Errors are about a third of a step, and many are summed in 16 bits.
  constexpr double kHeadroom = 16;
  // Latents at 0 jitter by about the learning rate. If that shows, the network shrinks sparse features until
  // they die. But the wider the zone, the more it gains from growing steps that the rate does not count.
  const double dead_zone = is_fixed_rate ? 0 : std::clamp(2 * latent_rate, 0.25, 0.45);
  peak_ = {.batch = {0, batch, scattering_stride(patches)},
           .rounding = {.dead_zone = static_cast<float>(dead_zone)},
           .latent_rule = adam_rule(0.5F, 0.99F, 1e-3F),
           .network_rule = adam_rule(0.9F, 0.99F, 1e-12F),
           .latent_rate = static_cast<float>(latent_rate),
           .weight_rate = static_cast<float>(network_factor * recipe_.weight_rate),
           .tap_rate = static_cast<float>(network_factor * recipe_.tap_rate),
           .error_scale = static_cast<float>(1 / (kHeadroom * step_size)),
           .gradient_scale = static_cast<float>(kHeadroom / step_size)};
}

double Schedule::hardness(int64_t step) const {
  return std::clamp(static_cast<double>(step - hardening_) / static_cast<double>(freezing_ - hardening_ + 1),
                    0.0, 1.0);
}

Step Schedule::at(int64_t step, float price) const {
  Step result = peak_;
  const int64_t turn = step * peak_.batch.count, pass = turn / patches_;
  result.batch.first = static_cast<int>(turn % patches_);
  result.price = price;
  result.tallies_pressures = step < hardening_;

  Rounding& rounding = result.rounding;
  rounding.seed = static_cast<uint32_t>(random_bits(seed_, step));
  if (step >= hardening_) {
    const double growth = recipe_.last_sharpness / recipe_.first_sharpness;
    rounding.noise = static_cast<float>(std::lerp(1.0, recipe_.last_noise, hardness(step)));
    rounding.sharpness = static_cast<float>(recipe_.first_sharpness * std::pow(growth, hardness(step)));
    rounding.stretch = 0.5F / std::tanh(rounding.sharpness / 2);
  }

  const auto steps = static_cast<double>(steps_), taken = static_cast<double>(step);
  const double warmth = std::min(1.0, (taken + 1) / std::clamp(0.02 * steps, 30.0, 1000.0));
  const auto share =
      static_cast<float>(warmth * (1 + std::cos(std::numbers::pi * (taken + 0.5) / steps)) / 2);
  const float network_share = result.network_rule.corrected(share, static_cast<float>(step + 1));
  result.weight_rate *= network_share;
  result.tap_rate *= network_share;
  result.latent_rate *=
      step < freezing_ ? result.latent_rule.corrected(share, static_cast<float>(pass + 1)) : 0;
  return result;
}

}  // namespace warpfuse::texture
