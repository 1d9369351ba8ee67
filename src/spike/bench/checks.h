// The dynamics are chaotic, so two devices that run freely soon disagree, however right both are. The timed
// code is therefore checked in steps, each of which is sharp:
//
//   1. A trial as it was timed equals, bit for bit, the same trial taken a cycle at a time by a copy.
//   2. The input that the copy's neurons receive is the float64 sum over the spikes that were sent.
//   3. On a GPU: a CPU that is made to spike as the copy did would mostly have done so anyway, and learns the
//      same.
#pragma once

#include "warpfuse/measure/result.h"
#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike {

/// [layer][datum * units + unit]: the cycles in which it spiked.
using TrialSpikes = std::vector<std::vector<std::vector<int>>>;

/// [pathway][synapse]: Wt alone, which in a large network is far cheaper to read than all of Weights.
using Strengths = std::vector<std::vector<float>>;
Strengths strengths_of(Network& network);

/// What a trial leaves behind.
struct TrialOutcome {
  Strengths strengths;
  /// CaD of every neuron, which depends on all its spikes.
  std::vector<float> calcium;
};

/// The GeRaw of one layer's units.
struct InputSample {
  int layer = 0;
  int datum = 0;
  int cycle = 0;
  std::vector<float> values;
};

/// The trial that comes next after a checkpoint, taken a cycle at a time.
struct WatchedTrial {
  Weights weights_before;
  TrialSpikes spikes;
  std::vector<InputSample> inputs;
  TrialOutcome outcome;
};

WatchedTrial watch_trial(const Device& device, const io::Safetensors& checkpoint);
measure::Check check_input(const Model& model, const WatchedTrial& trial);
std::vector<measure::Check> check_on_cpu(const io::Safetensors& checkpoint, const WatchedTrial& trial);

/// All three steps, on the trainer's next trial. It must have learned since it had the `earlier` strengths.
std::vector<measure::Check> check_training(Trainer& trainer, const Strengths& earlier);

}  // namespace warpfuse::spike
