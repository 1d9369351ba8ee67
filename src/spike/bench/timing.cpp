#include "spike/bench/timing.h"

#include "base/stopwatch.h"

namespace warpfuse::spike {

double time_trials(Trainer& trainer, int64_t trials) {
  trainer.network().synchronize();
  const Stopwatch stopwatch;
  for (int64_t trial = 0; trial < trials; ++trial) trainer.run_trial();
  trainer.network().synchronize();
  return stopwatch.seconds();
}

int64_t slow_period(const Network& network) {
  return std::max(1, ceil_div(network.model().schedule.slow_interval, network.ndata()));
}

double warm_up(Trainer& trainer) {
  return time_trials(trainer, trainer.network().device().is_gpu() ? slow_period(trainer.network()) : 1);
}

}  // namespace warpfuse::spike
