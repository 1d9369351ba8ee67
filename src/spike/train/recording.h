// Watching a network cycle by cycle.
#pragma once

#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike {

/// A neuron variable of one unit, or its mean over a layer.
struct Tracer {
  int layer = 0;
  std::string variable;
  std::optional<int> unit;
};

/// From "LAYER:VARIABLE" or "LAYER:VARIABLE:UNIT". Throws ConfigError, naming what the model lacks.
Tracer parse_tracer(const std::string& text, const Model& model);
/// The mean activity, excitation and inhibition of a few layers.
std::vector<Tracer> usual_tracers(const Model& model);

struct Recording {
  struct Trace {
    Tracer tracer;
    /// After each cycle.
    std::vector<float> values;
  };

  /// Of a large layer, so many units are watched, evenly spaced.
  static constexpr int kMostRows = 100;

  int cycles = 0;
  /// [layer][row]: the cycles in which its unit spiked.
  std::vector<std::vector<std::vector<int>>> spikes;
  std::vector<Trace> traces;
};

/// The first trials of a test, one pattern at a time.
Recording record_trials(const Device& device, const Setup& setup, int trials,
                        const std::vector<Tracer>& tracers);

}  // namespace warpfuse::spike
