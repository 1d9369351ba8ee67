#pragma once

#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike {

/// The seconds that so many trials take, with their learning and their task's own code, from an idle device
/// to an idle device.
double time_trials(Trainer& trainer, int64_t trials);

/// Any so many trials in a row adapt the slow weights once.
int64_t slow_period(const Network& network);

/// Runs enough to have every kernel compiled and all memory touched, and gives its seconds.
double warm_up(Trainer& trainer);

}  // namespace warpfuse::spike
