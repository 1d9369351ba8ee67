// Charts as SVG. All text is escaped here.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "measure/report/axis.h"
#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// As many as there are colours.
inline constexpr size_t kMostCurves = 8;

struct Point {
  double x;
  Estimate y;
  std::string tooltip;
};

struct Curve {
  enum class Look { kJoinedDots, kDots, kSpecks, kLine, kGuide };

  std::string label;
  Look look = Look::kJoinedDots;
  std::vector<Point> points;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  Spacing x_spacing = Spacing::kLinear;
  Spacing y_spacing = Spacing::kLinear;
  bool y_from_zero = false;
  std::vector<Curve> curves;
};

struct RatioRow {
  std::string label;
  Ratio ratio;
};

struct Drawing {
  double width = 0;
  double height = 0;
  std::string elements;

  std::string svg() const;
};

/// Leaves out the points that its axes cannot hold, and is empty if that is all.
Drawing draw(Chart chart);
/// A row for each, with its interval, on either side of 1.
Drawing draw(const std::string& title, const std::vector<RatioRow>& rows);

}  // namespace warpfuse::measure
