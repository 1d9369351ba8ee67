#pragma once

#include "field/formulas/loss.h"

namespace warpfuse::field::optim {

/// Tells a pass how many updates are finished. The last pass of an update also advances that count, while
/// some of its blocks have yet to start. So each of its warps keeps a copy of its own, and no block waits for
/// another.
struct OptimizerClock {
  LossRecord* record;
  uint32_t* warp_copies;  ///< null for all passes but the last
};

}  // namespace warpfuse::field::optim
