// How much of a convolution's windows falls on the image, and not on its padding.
#pragma once

#include "linalg/cuda/kernels/positions.h"

namespace warpfuse::linalg {

struct Coverage {
  Interior interior;
  /// The taps that fall on the image: at the position that has fewest, and as a share of all positions'.
  int fewest_taps;
  double share;
};

Coverage coverage_of(const Patches& patches);

}  // namespace warpfuse::linalg
