// Training lessens error plus the price of the bits, as the prior counts them. A controller moves that price.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "texture/encoder/prior.h"
#include "texture/encoder/rate_control.h"

namespace warpfuse::texture {
namespace {

/// For steps of 1. The theory of fine quantisers says half of 2 ln 2 times their error of 1/12, and coarse
/// ones do best with somewhat more.
constexpr double kUnitPrice = 1.4 * std::numbers::ln2 / 12;
/// Of the bits. What is over at the end costs more than what is left.
constexpr double kAim = 0.998;

/// Each class has tables to pay for.
std::array<int, kGrids> class_counts(const RateProblem& problem) {
  const double bits =
      std::min(problem.design.bits, 32.0 * static_cast<double>(problem.geometry.cells(kFine)));
  const int fine = std::clamp(static_cast<int>(std::sqrt(bits) / 40), 1, kMaxClasses);
  return {std::max(1, fine / 4), fine};
}

std::vector<float> sizes_in_steps(const RateProblem& problem) {
  std::vector<float> sizes = problem.start.sizes;
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] *= problem.start.effects[i] / static_cast<float>(problem.step_size);
  return sizes;
}

class VariableRate final : public RateControl {
 public:
  explicit VariableRate(const RateProblem& problem)
      : problem_(problem),
        shape_(problem.design.shape),
        prior_(shape_, class_counts(problem), sizes_in_steps(problem)) {
    for (int feature = 0; feature < shape_.features(); ++feature) {
      controls_->quantisers[feature].limit = kLargestCode;
      scale_gain(feature, problem.start.effects[feature] / problem.step_size);
    }
    // Training will pull codes toward 0 about as this does.
    constexpr float kDeadZone = 0.12F;
    for (int pass = 0; pass < 4; ++pass) {
      count(kDeadZone, true);
      coarsen(size_excess());
    }
    publish();
  }

  void revise(const Round& round) override {
    count(0, round.hardness < 0.5);
    const double excess = std::clamp(size_excess(), -0.2, 0.2);
    for (int feature = 0; feature < shape_.features() && round.hardness == 0; ++feature) {
      // Coarse codes are written as differences, which one latent alone cannot lessen.
      const double unseen = feature < kCoarseFeatures ? price() * prior_.bits_per_gain(feature) : 0;
      balance_gain(feature, round, round.fineness[feature] + unseen);
    }
    // Once rounding hardens, a change of gain moves latents off the values that they have settled on. The
    // price alone then steers, unless the size is far too large.
    if (round.hardness == 0 || (round.hardness < 0.6 && excess > 0.06)) {
      coarsen(0.5 * round.pace * excess);
    } else {
      set_log_step(log_step_ + 0.4 * round.pace * excess);
      urge_ = 0.5 * excess;
    }
    publish();
  }

  PackedLatents finish() override {
    // Whatever is over goes to a dead zone and, if that is not enough, to larger steps.
    const Controls trained = *controls_;
    const auto apply = [&](double severity) {
      std::ranges::copy(trained.quantisers, controls_->quantisers);
      const auto dead_zone = static_cast<float>(std::min(severity, 0.5));
      for (int feature = 0; feature < shape_.features(); ++feature) {
        scale_gain(feature, std::exp2(dead_zone - severity));
        if (severity > kMostSevere) controls_->quantisers[feature].limit = 0;
      }
      count(dead_zone, false);
      return dead_zone;
    };
    for (double severity = 0;;
         severity += 0.002 + 0.05 * severity + 0.5 * std::max(0.0, std::log(bits() / goal()))) {
      const float dead_zone = apply(severity);
      if (bits() > goal() && severity <= kMostSevere) continue;
      const LargeArray<int16_t> codes = problem_.backend.freeze(dead_zone);
      PackedLatents packed = pack_variable({problem_.geometry, shape_, codes.span()},
                                           problem_.backend.classes(), prior_.model(), problem_.threads);
      if (static_cast<double>(packed.bits()) <= goal() || severity > kMostSevere) return packed;
      unforeseen_bits_ += static_cast<double>(packed.bits()) - bits();
    }
  }

  double bits() const override {
    return prior_.bits() + kTileOverheadBits * problem_.geometry.tiles + unforeseen_bits_;
  }
  float price() const override { return static_cast<float>(kUnitPrice * std::exp(2 * (log_step_ + urge_))); }

 private:
  static constexpr double kMostSevere = 8;

  double goal() const { return problem_.design.bits; }

  void publish() {
    // Codes must reach the largest latents, with room for those to grow.
    constexpr double kReach = 0.7 * kLargestCode;
    for (int feature = 0; feature < shape_.features(); ++feature)
      scale_gain(feature,
                 std::min(1.0, kReach / (quantiser(feature).gain * problem_.start.peaks[feature] + 1)));
    prior_.write_costs(*controls_);
    problem_.backend.set_controls(*controls_);
  }

  void count(float dead_zone, bool refills) {
    publish();
    problem_.backend.take_census(dead_zone, *census_);
    prior_.fit(*census_, refills);
  }

  /// The logarithm of the factor by which steps must grow.
  double size_excess() const {
    const double elasticity = std::max(0.3, prior_.bits_per_gain() / bits());
    return std::clamp(std::log(bits() / (goal() * kAim)) / elasticity, -1.0, 1.0);
  }

  /// A material that is easy never reaches a generous goal.
  void set_log_step(double log_step) { log_step_ = std::clamp(log_step, -2.5, 4.0); }

  void coarsen(double log_factor) {
    const double before = log_step_;
    set_log_step(before + log_factor);
    for (int feature = 0; feature < shape_.features(); ++feature)
      scale_gain(feature, std::exp(before - log_step_));
  }

  RateProblem problem_;
  Shape shape_;
  Prior prior_;
  std::unique_ptr<Census> census_ = std::make_unique<Census>();
  /// The price as the step that suits it, over the schedule's: the controller's integral and proportional
  /// parts.
  double log_step_ = 0;
  double urge_ = 0;
  double unforeseen_bits_ = 0;
};

}  // namespace

std::unique_ptr<RateControl> make_variable_rate(const RateProblem& problem) {
  return std::make_unique<VariableRate>(problem);
}

}  // namespace warpfuse::texture
