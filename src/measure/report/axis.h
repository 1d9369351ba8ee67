#pragma once

#include <string>
#include <vector>

namespace warpfuse::measure {

enum class Spacing { kLinear, kDecades, kPowersOfTwo };

/// Maps values onto pixels, between round numbers.
class Axis {
 public:
  struct Tick {
    double pixel;
    std::string label;
  };

  /// Whether an axis of this spacing can show `value`.
  static bool holds(Spacing spacing, double value);

  /// It holds both `low` and `high`.
  Axis(Spacing spacing, double low, double high, double first_pixel, double last_pixel);

  /// Values beyond an end are drawn at it.
  double pixel(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double position(double value) const;
  double pixel_at(double position) const;

  Spacing spacing_;
  double first_pixel_;
  double last_pixel_;
  // Positions: values, or their logarithms.
  double start_;
  double end_;
  std::vector<Tick> ticks_;
};

}  // namespace warpfuse::measure
