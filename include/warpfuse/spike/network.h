// A spiking network on one device, running `ndata` patterns side by side on shared weights.
//
// A trial is: set_input, start_trial, the minus phase's cycles, end_minus_phase, start_plus_phase, the plus
// phase's cycles, end_plus_phase, and perhaps learn. Calls out of that order throw Error. On a GPU they only
// queue work, and whatever reads a value waits for it. One thread at a time may use a Network.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "warpfuse/io/safetensors.h"
#include "warpfuse/runtime/device.h"
#include "warpfuse/spike/model.h"
#include "warpfuse/spike/modulators.h"

namespace warpfuse::spike {

/// Processes that each run some of the patterns of one network, and learn as one.
struct Ranks {
  int count = 1;
  int index = 0;
  /// Replaces each value by its sum over the ranks, the same on all of them.
  std::function<void(std::span<float>)> sum;
};

struct NetworkOptions {
  /// Of this rank. 0 takes the model's.
  int ndata = 0;
  /// For noise, which follows from it, the cycle, the unit and the datum's number among all ranks.
  uint64_t seed = 0;
  /// Keeps each synapse's trace (Tr) even where learning does not need it, at 4 bytes a synapse and datum.
  bool keeps_traces = false;
  Ranks ranks;
};

/// Input so strong that a sum across neurons left the range of its integer. The message names the layer.
struct OverflowError : Error {
  using Error::Error;
};

class Network {
 public:
  Network(const Device& device, Model model, const Weights& weights, const NetworkOptions& options = {});
  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;
  ~Network();

  const Model& model() const;
  const Device& device() const;
  const Ranks& ranks() const;
  int ndata() const;
  /// Of the present trial: how many have run.
  int cycle() const;
  /// From start_trial until end_plus_phase.
  bool is_in_trial() const;

  // Running

  /// For an Input, Target or Compare layer: a value for each unit, or a negative one to leave it free. During
  /// a trial it acts from the next step. Otherwise it is for the next trial, which clears all earlier input.
  void set_input(int layer, int datum, std::span<const float> values);
  /// Makes the layer as a whole compute its inhibition from its spikes again, for the rest of the trial.
  void unclamp(int layer, int datum);
  /// Changes act from the next step. The reference is good until then.
  Modulators& modulators(int datum);

  void start_trial();
  /// They must lie within one phase.
  void run_cycles(int count);
  void end_minus_phase();
  void start_plus_phase();
  void end_plus_phase();
  /// Runs `count` cycles across phases, first starting a trial if none is under way, and ends the plus phase
  /// if it gets there. They must lie within one trial.
  void step(int count = 1);
  /// The rest of this trial, or else the whole of the next.
  void run_trial();

  /// After a trial. It is `compute_changes` and then `apply_changes`, but faster.
  void learn();
  /// Leaves DWt summed over data and ranks.
  void compute_changes();
  void apply_changes();

  /// As if no cycle had ever run, but with what has been learned. It first throws for any fault that no call
  /// has thrown for yet.
  void reset_activity();
  /// From now on a neuron spikes when it is told to, whatever its voltage, and counts the disagreements in
  /// SpikeOverrides. `cycles` has for each unit the cycles of its spikes in the trials to come. Layers and
  /// data that have been given none are silent.
  void force_spikes(int layer, int datum, std::span<const std::vector<int>> cycles);
  /// Waits for all queued work. This and all reading throw OverflowError or DivergenceError if it went wrong.
  void synchronize();

  // Reading. Variables have emer/axon's names; an unknown one is a ConfigError that names the nearest.

  static std::vector<std::string> neuron_variables();
  static std::vector<std::string> pool_variables();
  static std::vector<std::string> synapse_variables();
  /// [datum][unit]. The slow means, such as ActAvg and TrgAvg, are the same for all data.
  std::vector<float> neuron_values(int layer, std::string_view variable);
  /// [datum][1 + pools], the layer as a whole first. Besides inhibition's variables there are Gated, Clamped,
  /// RT, and of CaP, CaD, CaPMax, Act, GeInt and GiInt the mean and the maximum: CaDAvg and CaDMax as they
  /// were before the last cycle, and CaDAvgMinus, CaDAvgPlus and so on at the end of a phase.
  std::vector<float> pool_values(int layer, std::string_view variable);
  /// In the order of PathWeights: Wt, SWt, LWt, DWt, DSWt, or Tr summed over this rank's data.
  std::vector<float> synapse_values(int path, std::string_view variable);
  Weights weights();

  /// Between trials: all that is needed to go on exactly, beside the model and the options.
  io::Safetensors state();
  /// Throws ShapeError if `state` is another model's or has other data.
  static Network restored(const Device& device, Model model, const io::Safetensors& state,
                          const NetworkOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::spike
