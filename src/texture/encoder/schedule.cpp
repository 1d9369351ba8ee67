#include "texture/encoder/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "field/formulas/random.h"
#include "texture/encoder/knob.h"

namespace warpfuse::texture {
namespace {

/// By the golden ratio, any run of patches is spread evenly over all of them.
int scattering_stride(int patches) {
  auto stride = static_cast<int>(patches / std::numbers::phi);
  while (std::gcd(stride, patches) != 1) ++stride;
  return stride;
}

field::optim::AdamRule adam_rule(double beta1, double beta2, double epsilon) {
  return {.rate_factor = 1,
          .beta1 = static_cast<float>(beta1),
          .beta2 = static_cast<float>(beta2),
          .log_beta1 = static_cast<float>(std::log(beta1)),
          .log_beta2 = static_cast<float>(std::log(beta2)),
          .epsilon = static_cast<float>(epsilon)};
}

}  // namespace

Schedule::Schedule(const Options& options, int64_t steps, int patches, int batch, bool is_fixed_rate,
                   double step_size)
    : options_(options),
      steps_(steps),
      hardening_(std::llround(knob("HARD", 0.33) * static_cast<double>(steps))),
      freezing_(std::llround(knob("FREEZE", 0.97) * static_cast<double>(steps))),
      patches_(patches) {
  const int64_t epoch = ceil_div(patches, batch);
  round_ = std::max({int64_t{4}, steps / static_cast<int>(knob("ROUNDS", 100)), std::min(epoch, steps / 24)});
  // Errors are about a third of a step, and many are summed in 16 bits.
  constexpr double kHeadroom = 16;
  first_ = {.batch = {0, batch, scattering_stride(patches)},
            .latent_rule = adam_rule(knob("B1", 0.5), knob("B2", 0.99), knob("EPS", 1e-3)),
            .network_rule = adam_rule(knob("NB1", 0.9), knob("NB2", 0.99), 1e-12),
            .error_scale = static_cast<float>(1 / (kHeadroom * step_size)),
            .gradient_scale = static_cast<float>(kHeadroom / step_size)};
  if (!is_fixed_rate) first_.rounding.dead_zone = knob("TAU", 0.5);
  const double epochs = static_cast<double>(steps) * batch / patches;
  const double ls = std::pow(epochs / 100, -0.2) * std::min(1.0, std::pow(epochs / 60, 0.7)),
               ws = std::pow(std::max<double>(steps, 300) / 6000, -knob("WE", 0.25));
  k_[0] = ls * knob("LR", is_fixed_rate ? 0.4 : 0.23),
  k_[1] = ws * knob("WLR", is_fixed_rate ? 0.0022 : 0.0013),
  k_[2] = ws * knob("TLR", is_fixed_rate ? 0.004 : 0.004), k_[3] = knob("A0", is_fixed_rate ? 1.2 : 2.2);
  k_[4] = knob("A1", is_fixed_rate ? 9 : 12), k_[5] = knob("NEND", is_fixed_rate ? 0.3 : 0.45),
  k_[6] = knob("WARM", 0.02), k_[7] = knob("LPOW", 1);
  k_[8] = knob("WPOW", 1), k_[9] = knob("NSTART", 1), k_[10] = knob("APRE", 0), k_[11] = knob("BPOW", 1),
  k_[12] = knob("BAR0", 0), k_[13] = knob("BAR", 9), k_[14] = knob("TAU0", 0.3), k_[15] = knob("TRAMP", 0.8);
}

double Schedule::hardness(int64_t step) const {
  return std::clamp(static_cast<double>(step - hardening_) / static_cast<double>(freezing_ - hardening_ + 1),
                    0.0, 1.0);
}

Step Schedule::at(int64_t step, float price) const {
  Step result = first_;
  const int64_t turn = step * first_.batch.count, epoch = turn / patches_;
  result.batch.first = static_cast<int>(turn % patches_);
  result.price = price;
  result.tallies_pressures = step < hardening_;

  Rounding& rounding = result.rounding;
  rounding.seed = static_cast<uint32_t>(field::random_bits(~options_.seed, step));
  rounding.noise = static_cast<float>(std::lerp(k_[9], k_[5], hardness(step)));
  rounding.barrier = std::lerp(k_[12], k_[13], std::pow(hardness(step), k_[11]));
  if (rounding.dead_zone > 0)
    rounding.dead_zone = std::lerp(k_[14], rounding.dead_zone, std::min(1.0, hardness(step) / k_[15]));
  if (step >= hardening_ || k_[10] > 0) {
    rounding.sharpness =
        static_cast<float>(step < hardening_ ? k_[10] : k_[3] * std::pow(k_[4] / k_[3], hardness(step)));
    rounding.stretch = 0.5F / std::tanh(rounding.sharpness / 2);
  }

  const double progress = (static_cast<double>(step) + 0.5) / static_cast<double>(steps_);
  const double decay = 0.5 + 0.5 * std::cos(std::numbers::pi * progress);
  const double warmth = std::min(
      1.0, static_cast<double>(step + 1) / std::clamp(k_[6] * static_cast<double>(steps_), 30.0, 1000.0));
  const auto network_rate = [&](double rate) {
    return result.network_rule.corrected(
        static_cast<float>(rate * std::pow(decay, k_[8]) * warmth * options_.network_rate_factor),
        static_cast<float>(step + 1));
  };
  result.weight_rate = network_rate(k_[1]);
  result.tap_rate = network_rate(k_[2]);
  if (step < freezing_) {
    result.latent_rate = result.latent_rule.corrected(
        static_cast<float>(k_[0] * std::pow(decay, k_[7]) * warmth * options_.latent_rate_factor),
        static_cast<float>(epoch + 1));
  }
  return result;
}

}  // namespace warpfuse::texture
