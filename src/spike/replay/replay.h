#pragma once

#include <span>
#include <string>

#include "spike/replay/case.h"

namespace warpfuse::spike {

struct Replay {
  /// A list with the results of each trial, as docs/spike-replay.md describes them.
  std::string json;
  int64_t spikes = 0;
  /// For each trial: how often a forced spike, or its absence, went against the neuron's voltage.
  std::vector<int64_t> overrides;
  /// For each of the case's probes: [cycle][variable].
  std::vector<std::vector<float>> traces;
};

/// `forced` is empty, or has the spikes to impose in each trial.
Replay replay(const Device& device, const Case& recorded, std::span<const SpikeCycles> forced = {});

/// The traces of the probed units, which must share their variables, with a row for each probe and cycle.
std::string unit_traces_tsv(const Case& recorded, const Replay& replayed);

}  // namespace warpfuse::spike
