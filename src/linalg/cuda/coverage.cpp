#include "linalg/cuda/coverage.h"

#include <algorithm>

namespace warpfuse::linalg {
namespace {

struct AxisCoverage {
  Range interior = {};
  int fewest_taps;
  double share = 0;
};

AxisCoverage coverage_along(const Slide& slide) {
  AxisCoverage axis{.fewest_taps = slide.taps};
  for (int position = 0; position < slide.positions; ++position) {
    const int taps = taps_on_image(slide, position).count;
    if (taps == slide.taps) {
      if (axis.interior.count == 0) axis.interior.first = position;
      ++axis.interior.count;
    }
    axis.fewest_taps = std::min(axis.fewest_taps, taps);
    axis.share += static_cast<double>(taps) / slide.taps / slide.positions;
  }
  return axis;
}

}  // namespace

Coverage coverage_of(const Patches& patches) {
  const AxisCoverage y = coverage_along(patches.y), x = coverage_along(patches.x);
  return {{y.interior, x.interior}, y.fewest_taps * x.fewest_taps, y.share * x.share};
}

}  // namespace warpfuse::linalg
