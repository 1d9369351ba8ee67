// Each feature's codes have a width. In the first phase widths are real numbers, which flow toward the
// features that gain most from a bit. Then they are rounded.

#include <algorithm>
#include <cmath>

#include <numeric>

#include "texture/encoder/rate_control.h"

namespace warpfuse::texture {
namespace {

/// The largest value from `low` to `high` that `fits`, or else `low`.
template <class Fits>
double bisect(double low, double high, const Fits& fits) {
  for (int i = 0; i < 30; ++i) (fits((low + high) / 2) ? low : high) = (low + high) / 2;
  return low;
}

double limit_for(double width) { return (std::exp2(width) - 1) / 2; }

class FixedRate final : public RateControl {
 public:
  explicit FixedRate(const RateProblem& problem)
      : problem_(problem),
        shape_(problem.design.shape),
        most_bits_(problem.design.bits - static_cast<double>(fixed_table_bits(shape_))),
        widths_(shape_.features()) {
    const Start& start = problem.start;
    const auto widths_at = [&](double bonus) {
      return each_width([&](int feature) {
        const double ratio =
            start.sizes[feature] * start.effects[feature] / std::sqrt(problem.design.water_level);
        return std::log2(1 + ratio * std::exp2(bonus));
      });
    };
    widths_ =
        widths_at(bisect(-20, 8, [&](double bonus) { return bits_of(widths_at(bonus)) <= most_bits_; }));

    for (int feature = 0; feature < shape_.features(); ++feature) {
      // About where the best uniform quantiser of so many levels puts its last.
      const double reach = (0.4 + 0.5 * widths_[feature]) * std::max(start.sizes[feature], 1e-3F);
      scale_gain(feature, limit_for(widths_[feature]) / reach);
      controls_->quantisers[feature].limit = static_cast<float>(limit_for(widths_[feature]));
    }
    problem_.backend.set_controls(*controls_);
  }

  void revise(const Round& round) override {
    if (is_rounded_) return;

    // A wider range lets the network shrink the noise by as much, so that is what a bit is worth.
    std::vector<double> worths(widths_.size());
    for (int feature = 0; feature < shape_.features(); ++feature) {
      const double width = std::max(widths_[feature], 0.1);
      worths[feature] =
          std::max(0.0, round.coarseness[feature]) / (1 - std::exp2(-width)) / cells_of(feature);
      balance_gain(feature, round, round.fineness[feature]);
    }
    const double rate = 0.1 * round.pace;
    const double pull = 0.3 * round.pace * std::max(0.0, 2 * round.settling - 1);
    const auto widths_at = [&](double log_cheapness) {
      return each_width([&](int feature) {
        const double worth = worths[feature] * std::exp(log_cheapness), width = widths_[feature];
        // They come to rest near whole numbers, so that rounding them is no shock.
        return width + rate * (worth - 1) / (worth + 1) + pull * (std::round(width) - width);
      });
    };
    set_widths(
        widths_at(bisect(-30, 30, [&](double value) { return bits_of(widths_at(value)) <= most_bits_; })));
    if (round.settling == 1) round_widths();
    problem_.backend.set_controls(*controls_);
  }

  PackedLatents finish() override {
    if (!is_rounded_) round_widths();
    problem_.backend.set_controls(*controls_);
    const LargeArray<int16_t> codes = problem_.backend.freeze(0);
    const std::vector<int> widths(widths_.begin(), widths_.end());
    return pack_fixed({problem_.geometry, shape_, codes.span()}, widths, problem_.threads);
  }

  double bits() const override { return bits_of(widths_) + static_cast<double>(fixed_table_bits(shape_)); }
  float price() const override { return 0; }

 private:
  double cells_of(int feature) const {
    return static_cast<double>(problem_.geometry.cells(feature < kCoarseFeatures ? kCoarse : kFine));
  }

  double bits_of(const std::vector<double>& widths) const {
    double bits = 0;
    for (int feature = 0; feature < shape_.features(); ++feature) bits += widths[feature] * cells_of(feature);
    return bits;
  }

  template <class WidthOf>
  std::vector<double> each_width(const WidthOf& width_of) const {
    std::vector<double> widths(shape_.features());
    for (int feature = 0; feature < shape_.features(); ++feature)
      widths[feature] = std::clamp<double>(width_of(feature), 0, kMaxCodeWidth);
    return widths;
  }

  /// The gains follow, so that about as many latents stay within the limits.
  void set_widths(std::vector<double> widths) {
    for (int feature = 0; feature < shape_.features(); ++feature) {
      const double before = std::max(0.05, limit_for(widths_[feature])), after = limit_for(widths[feature]);
      scale_gain(feature, std::pow(std::max(0.05, after) / before, 0.8));
      controls_->quantisers[feature].limit = static_cast<float>(after);
    }
    widths_ = std::move(widths);
  }

  /// The fine features go first, and what they leave goes to the coarse ones, whose bits are cheaper.
  void round_widths() {
    std::vector<double> widths = each_width([&](int feature) { return std::floor(widths_[feature]); });
    for (const Grid grid : {kFine, kCoarse}) {
      const auto first = Shape::first_feature(grid);
      std::vector<int> features(shape_.features_of(grid));
      std::iota(features.begin(), features.end(), first);
      for (;;) {
        const auto lack = [&](int feature) {
          return widths[feature] < kMaxCodeWidth ? widths_[feature] - widths[feature] : -9;
        };
        const int neediest = std::ranges::max(features, {}, lack);
        if (lack(neediest) < -1 || bits_of(widths) + cells_of(first) > most_bits_) break;
        ++widths[neediest];
      }
    }
    set_widths(std::move(widths));
    is_rounded_ = true;
  }

  RateProblem problem_;
  Shape shape_;
  double most_bits_;
  std::vector<double> widths_;
  bool is_rounded_ = false;
};

}  // namespace

std::unique_ptr<RateControl> make_fixed_rate(const RateProblem& problem) {
  return std::make_unique<FixedRate>(problem);
}

}  // namespace warpfuse::texture
