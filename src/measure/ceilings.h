// What a device's units reach when they work alone. Data sheets promise more.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "measure/benchmark.h"
#include "measure/timer.h"

namespace warpfuse::measure {

/// The time of `call` at its best, for a ceiling: a disturbance can only make it longer.
double shortest_seconds(const Stream& stream, const Call& call);

/// Measures each resource of each device once.
class Ceilings {
 public:
  /// Per second.
  double rate(const Stream& stream, const Demand& demand);

 private:
  std::map<std::pair<std::string, std::string>, double> rates_;
};

Demand memory_demand(double bytes);
Demand cpu_arithmetic_demand(double flops);

}  // namespace warpfuse::measure
